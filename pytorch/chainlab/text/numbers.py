"""Numbers in words, by the rules of Unicode's CLDR. What it has no words for is `<UNK>`."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, lru_cache

from babel import Locale
from babel.numbers import get_currency_name, get_decimal_symbol
from babel.units import format_unit
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from chainlab.text import cldr_corrections as corrections
from chainlab.text.rules import UNKNOWN_WORD

_MAX_DIGITS = 15
_CACHED_NUMBERS = 2**14
# A speaker says only what the names of such currencies share: "dollars", and not "US dollars".
_NAMESAKES = {"USD": "CAD", "GBP": "EGP", "INR": "PKR", "RUB": "BYN", "CHF": "DJF", "SEK": "DKK",
              "DKK": "SEK", "NOK": "SEK", "ISK": "SEK", "CZK": "SEK"}  # fmt: skip
_UNSPOKEN = re.compile("[%％٪؉‰°/²³]")


class NumberWords:
    """Each method takes digits, in any script."""

    def __init__(self, language: str) -> None:
        self.language = language.partition("_")[0]
        self.locale = Locale.parse(language)
        self.decimal_sign = get_decimal_symbol(self.locale)
        self._engine = RbnfEngine.for_language(language)
        self._respellings: dict[int, str] = {}
        self._correct_rules()
        self._format = lru_cache(_CACHED_NUMBERS)(self._format_anew)

    def cardinal(self, digits: str, gender: str = "") -> str:
        """Digit by digit if it starts with 0, or is too long to be an amount."""
        if len(digits) > _MAX_DIGITS or (len(digits) > 1 and int(digits[0]) == 0):
            return self.one_by_one(digits)
        if int(digits) > corrections.MAX_NUMBERS.get(self.language, 10**_MAX_DIGITS):
            return UNKNOWN_WORD
        gendered = gender and self.by_rules(f"cardinal-{gender}", digits)
        return gendered or self._format(int(digits)) or UNKNOWN_WORD

    def one_by_one(self, digits: str) -> str:
        return " ".join(self._format(int(digit)) or digit for digit in digits)

    def ordinal(self, digits: str, form: str = "") -> str:
        """`form` ends the name of one of the language's sets of rules, as `-feminine` does."""
        spoken = self.by_rules(f"ordinal{form}", digits)
        # A gap in the rules can leave the cardinal.
        return spoken if spoken and spoken != self.cardinal(digits) else UNKNOWN_WORD

    def year(self, digits: str) -> str:
        is_plain = self.language in corrections.PLAIN_YEARS
        spoken = not is_plain and self._format(int(digits), FormatPurpose.YEAR)
        return spoken or self.cardinal(digits)

    def by_rules(self, name: str, digits: str) -> str:
        """Empty if the language has no set of rules of that name, or no rule for the number."""
        with suppress(RbnfError, ValueError, RecursionError):
            if len(digits) <= _MAX_DIGITS:
                return self._engine.format_number(int(digits), None, [f"spellout-{name}"]).text
        return ""

    def decimal(self, whole: str, fraction: str) -> str:
        if not fraction:
            return self.cardinal(whole)
        return f"{whole and self.cardinal(whole)} {self.point} {self.one_by_one(fraction)}"

    def measure(self, spoken: str, amount: Decimal, unit: str) -> str:
        """`spoken` with a unit of CLDR's, such as `percent`, in the form that `amount` takes."""
        if unit == "percent" and (words := corrections.PERCENT.get(str(self.locale))):
            return words.format(spoken)
        return _UNSPOKEN.sub(f" {UNKNOWN_WORD} ", self._with_unit(spoken, amount, unit))

    def currency(self, code: str, amount: Decimal) -> str:
        if forms := corrections.CURRENCIES.get(str(self.locale), {}).get(code, "").split():
            form = {"one": 0, "few": 1}.get(self.locale.plural_form(amount), -1)
            return forms[min(form, len(forms) - 1)]
        name, other = (
            get_currency_name(each, amount, self.locale).replace("-", " ").split()
            for each in (code, _NAMESAKES.get(code, code))
        )
        shared = [word for word in name if word.lower() in map(str.lower, other)]
        spoken = [max(shared, key=len)] if shared and name != other else name
        return UNKNOWN_WORD if name == [code] else " ".join(spoken)

    @cached_property
    def minus(self) -> str:
        sign, seven, rest = self._format(-7).partition(self._format(7))
        return sign if sign and seven and not rest else UNKNOWN_WORD

    @cached_property
    def point(self) -> str:
        between = re.fullmatch(f"{self._format(7)}(.+){self._format(5)}", self._format("7.5"))
        return corrections.POINTS.get(self.language) or (between[1] if between else UNKNOWN_WORD)

    def _with_unit(self, spoken: str, amount: Decimal, unit: str) -> str:
        pattern = format_unit(amount, unit, format="0", locale=self.locale)
        digits = "".join(filter(str.isdigit, pattern))
        return pattern.replace(digits, f" {spoken} ") if digits else pattern

    def _correct_rules(self) -> None:
        for ruleset, rules in corrections.RULES.get(self.language, {}).items():
            for value, rule in rules.items():
                self._engine.add_rule(str(value), f"{rule};", f"spellout-{ruleset}")
        self._respellings = str.maketrans(corrections.LETTERS.get(self.language, {}))

    def _format_anew(
        self, number: int | str, purpose: FormatPurpose = FormatPurpose.CARDINAL
    ) -> str:
        """Empty if the language has no rule for it."""
        with suppress(RbnfError, ValueError, RecursionError):
            result = self._engine.format_number(number, purpose)
            # Left to itself the library takes the shortest name, which is often the feminine.
            text = result.text_by_ruleset.get("spellout-ordinal-masculine", result.text)
            return text.translate(self._respellings)
        return ""
