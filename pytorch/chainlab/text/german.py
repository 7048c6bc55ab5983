"""How German reads ordinals, whose ending depends on the word before them."""

import re

from chainlab.text.expressions import Expressions, Patterns, any_of

_ENDING_AFTER = {
    **dict.fromkeys(("der", "die", "das"), ""),
    **dict.fromkeys(("am", "im", "vom", "zum", "zur", "beim", "dem", "den", "des"), "-n"),
}


class GermanExpressions(Expressions):
    def patterns(self) -> Patterns:
        month = rf"(?:{any_of(self.month_names)})\b"
        following = rf"(?=\s(?:(?P<month>{month})|(?P<sure>[a-zäöü]|Jahrh)|\w))"
        return [(rf"(?P<digits>\d{{1,3}})\.{following}", self._ordinal), *super().patterns()]

    def numeric_date(self, found: re.Match[str]) -> str:
        spoken = super().numeric_date(found)
        return re.sub(r"ter\b", f"te{_ending(found, '-r').lstrip('-')}", spoken, count=1)

    def _ordinal(self, found: re.Match[str]) -> str | None:
        """With no article and no month, the full stop may end a sentence."""
        if not (found["month"] or found["sure"] or _word_before(found) in _ENDING_AFTER):
            return None
        return self.numbers.ordinal(found["digits"], _ending(found, "-r" if found["month"] else ""))


def _ending(found: re.Match[str], default: str) -> str:
    return _ENDING_AFTER.get(_word_before(found), default)


def _word_before(found: re.Match[str]) -> str:
    return "".join(found.string[max(0, found.start() - 8) : found.start()].lower().split()[-1:])
