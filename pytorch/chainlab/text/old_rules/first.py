"""Version 1, which only changes case and splits at punctuation."""

import unicodedata
from collections.abc import Callable, Collection, Iterator

from chainlab.text.rules import MARKER, UNKNOWN_WORD, TextRules
from chainlab.text.words import APOSTROPHES, MARKER_SIGNS, UNSPACED, is_in_words

_CASES: dict[str, Callable[[str], str]] = {"upper": str.upper, "lower": str.lower, "keep": str}


class FirstWordRules:
    def __init__(self, rules: TextRules, known: Collection[str]) -> None:
        self._rules, self._known = rules, known

    def in_case(self, token: str) -> str:
        return unicodedata.normalize("NFC", _CASES[self._rules.case](token).translate(APOSTROPHES))

    def split(self, token: str) -> Iterator[tuple[str, int, int]]:
        """Each word spans the whole token."""
        return ((word, 0, len(token)) for word in self._words(unicodedata.normalize("NFC", token)))

    def _words(self, token: str) -> Iterator[str]:
        keeps_case = self._rules.case == "keep"
        if marker := MARKER.fullmatch(token):
            yield marker[1] if marker[1] in self._known else UNKNOWN_WORD
        elif token in self._known and (keeps_case or token.startswith(MARKER_SIGNS)):
            yield token
        elif self._rules.punctuation == "keep":
            yield self.in_case(token)
        else:
            yield from self._without_punctuation(self.in_case(token))

    def _without_punctuation(self, token: str) -> Iterator[str]:
        spaced = "".join(each if is_in_words(each) else " " for each in token)
        start, end = len(spaced) - len(spaced.lstrip()), len(spaced.rstrip())
        if token[start:end] in self._known:
            yield token[start:end]
            return
        for piece in spaced.split():
            if piece in self._known:
                yield piece
            else:
                yield from UNSPACED.sub(r" \1 ", piece.strip("'")).split()
