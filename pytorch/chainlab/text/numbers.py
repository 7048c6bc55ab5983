"""Numbers in words, by the rules of Unicode's CLDR."""

from contextlib import suppress
from decimal import Decimal
from functools import cached_property

from babel import Locale
from babel.numbers import get_currency_name, get_decimal_symbol
from babel.units import format_unit
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

_MAX_DIGITS = 15
# CLDR's form for years suits only some dates in these, so a bare number is safer as a cardinal.
_PLAIN_YEARS = ("fr", "ja", "ru")
# The library garbles CLDR's rule for Russian fractions.
_POINTS = {"ru": "запятая"}


class NumberWords:
    """Each method takes digits, in any script."""

    def __init__(self, language: str) -> None:
        self.language = language.partition("_")[0]
        self._engine = RbnfEngine.for_language(language)
        self._locale = Locale.parse(language)
        self.decimal_sign = get_decimal_symbol(self._locale)

    def cardinal(self, digits: str) -> str:
        """Digit by digit if it starts with 0, or is too long to be an amount."""
        if len(digits) > _MAX_DIGITS or (len(digits) > 1 and int(digits[0]) == 0):
            return self.one_by_one(digits)
        return self._format(int(digits)) or self.one_by_one(digits)

    def one_by_one(self, digits: str) -> str:
        return " ".join(self._format(int(digit)) or digit for digit in digits)

    def ordinal(self, digits: str) -> str:
        """The cardinal, in a language for which CLDR has no ordinals."""
        spoken = len(digits) <= _MAX_DIGITS and self._format(int(digits), FormatPurpose.ORDINAL)
        return spoken or self.cardinal(digits)

    def year(self, digits: str) -> str:
        spoken = self.language not in _PLAIN_YEARS and self._format(int(digits), FormatPurpose.YEAR)
        return spoken or self.cardinal(digits)

    def by_rules(self, name: str, digits: str) -> str:
        """`name` is one of the language's own sets of rules."""
        return self._engine.format_number(int(digits)).text_by_ruleset[name]

    def decimal(self, whole: str, fraction: str) -> str:
        if not fraction:
            return self.cardinal(whole)
        return f"{whole and self.cardinal(whole)} {self.point} {self.one_by_one(fraction)}"

    def measure(self, spoken: str, amount: Decimal, unit: str) -> str:
        """`spoken` with a unit of CLDR's, such as `percent`, in the form that `amount` takes."""
        pattern = format_unit(amount, unit, format="0", locale=self._locale)
        digits = "".join(filter(str.isdigit, pattern))
        return pattern.replace(digits, f" {spoken} ") if digits else pattern

    def currency(self, code: str, amount: Decimal) -> str:
        return get_currency_name(code, amount, self._locale)

    @cached_property
    def minus(self) -> str:
        return self._format(-7).replace(self._format(7), "")

    @cached_property
    def point(self) -> str:
        between = self._format("7.5").removeprefix(self._format(7))
        if between.endswith(five := self._format(5)):
            return between.removesuffix(five)
        return _POINTS.get(self.language) or "".join(between.split()[-3:][:1])

    def _format(self, number: int | str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> str:
        """Empty if the language has no rule for it."""
        with suppress(RbnfError, ValueError, RecursionError):
            result = self._engine.format_number(number, purpose)
            # Left to itself the library takes the shortest name, which is often the feminine.
            return result.text_by_ruleset.get("spellout-ordinal-masculine", result.text)
        return ""
