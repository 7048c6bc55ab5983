"""Finds numbers, money, times and the like in a text, and says how they are read aloud."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal

from chainlab.text.numbers import NumberWords

Reader = Callable[[re.Match[str]], str]

_CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₽": "RUB", "₩": "KRW",
               "₺": "TRY", "₴": "UAH", "₪": "ILS"}  # fmt: skip
# CLDR's names are a banker's, as "US dollars". These are a speaker's: for one, and for more.
_CURRENCY_NAMES = {
    "de": {"$": "Dollar Dollar", "£": "Pfund Pfund"},
    "es": {"$": "dólar dólares", "£": "libra libras"},
    "fr": {"$": "dollar dollars", "£": "livre livres"},
    "it": {"$": "dollaro dollari", "£": "sterlina sterline"},
    "ko": {"$": "달러 달러", "₩": "원 원", "¥": "엔 엔", "£": "파운드 파운드"},
    "nl": {"$": "dollar dollar", "£": "pond pond"},
    "pt": {"$": "dólar dólares", "£": "libra libras"},
    "tr": {"$": "dolar dolar", "₺": "lira lira"},
}
_UNITS = {
    "%": "percent", "％": "percent", "٪": "percent", "‰": "permille", "°C": "celsius",
    "°F": "fahrenheit", "°": "angle-degree", "km/h": "kilometer-per-hour", "mph": "mile-per-hour",
    "km": "length-kilometer", "cm": "length-centimeter", "mm": "length-millimeter",
    "kg": "mass-kilogram", "mg": "mass-milligram", "ml": "volume-milliliter",
}  # fmt: skip
_AND = {"en": "and", "de": "und", "es": "y", "fr": "et", "it": "e", "nl": "en", "pt": "e",
        "tr": "ve", "ru": "и", "pl": "i", "sv": "och", "da": "og", "no": "og"}  # fmt: skip
_ORDINAL_ENDINGS = {
    "en": "(?i:st|nd|rd|th)", "fr": "(?:er|re|ère|e|ème)", "nl": "(?:e|ste|de)", "es": r"\.?[ºª]",
    "it": "[ºª]", "pt": r"\.?[ºª]", "sv": ":[ae]",
    "de": r"\.(?=\s(?:[a-zäöü]|Jan|Feb|März|April|Mai\b|Ju[nl]i|Aug|Sep|Okt|Nov|Dez|Jahrh))",
}  # fmt: skip
_BETWEEN_HOURS_AND_MINUTES = {"de": "Uhr", "fr": "heures", "nl": "uur"}
_CHINESE = ("zh", "yue")
_MAX_AMOUNT_DIGITS = 15


class Expressions:
    """What all languages share. A subclass puts its own patterns before these."""

    clue = re.compile(r"[\d&]")
    """Every expression has one. It is far quicker to seek, and most texts have none."""

    def __init__(self, language: str) -> None:
        self.numbers = NumberWords(language)
        self._language = self.numbers.language
        self._group, self._point = (
            (r"[.\xa0\u202f ]", ",") if self.numbers.decimal_sign == "," else (",", r"\.")
        )
        self._patterns = [(re.compile(each, re.VERBOSE), read) for each, read in self.patterns()]
        # One search finds the next expression of any kind. It cannot use a group's name twice.
        either = "|".join(pattern.pattern for pattern, _ in self._patterns)
        self._any = re.compile(re.sub(r"\(\?P<\w+>", "(?:", either), re.VERBOSE)

    def find(self, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        """The start and end of each expression in that part of `text`, and its words."""
        if not self.clue.search(text, start, end):
            return
        for place in self._any.finditer(text, start, end):
            for pattern, read in self._patterns:
                if found := pattern.match(text, place.start(), end):
                    yield *found.span(), read(found)
                    break

    @property
    def number(self) -> str:
        """The pattern of an amount, as `1,234.5`. Indian groups have two digits."""
        pairs = r"(?:,\d\d){0,5}" if self._group == "," else ""
        grouped = rf"(?!0)\d{{1,3}}{pairs}(?:{self._group}\d{{3}})+(?!\d)"
        # A full stop that cannot be grouping is a decimal point in any language.
        return rf"(?P<whole>{grouped}|\d++)(?:(?:{self._point}|[.٫])(?P<fraction>\d++))?"

    def patterns(self) -> list[tuple[str, Reader]]:
        signs, units = re.escape("".join(_CURRENCIES)), "|".join(map(re.escape, _UNITS))
        year = r"\d{4}(?=年)" if self._language in _CHINESE else r"(?:1[1-9]|20)\d\d(?![.,]?\d)"
        patterns: list[tuple[str, Reader]] = [
            (rf"(?<![^\s(])[-−](?=[{signs}]?\d)", lambda _: self.numbers.minus),
            (rf"(?P<sign>[{signs}])\s?{self.number}", self.money),
            (rf"{self.number}\s?(?P<sign>[{signs}])(?!\d)", self.money),
            (rf"{self.number}\s?(?P<unit>{units})(?![a-zA-Z])", self._measure),
            (rf"(?P<unit>%){self.number}", self._measure),
            (r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?!\d)(?:\sUhr\b)?", self.time),
        ]
        if ending := _ORDINAL_ENDINGS.get(self._language):
            patterns.append((rf"{self.number}{ending}(?!\w)", self._ordinal))
        if conjunction := _AND.get(self._language):
            patterns.append(("&(?:amp;)?", lambda _: conjunction))
        return [
            *patterns,
            (r"\d+(?:\.\d{1,2}){2,}(?!\d)", self._dotted),
            (year, lambda found: self.numbers.year(found[0])),
            (self.number, self.amount),
        ]

    def amount(self, found: re.Match[str]) -> str:
        return self.numbers.decimal(self.whole(found), found["fraction"] or "")

    def whole(self, found: re.Match[str]) -> str:
        return re.sub(r"\D", "", found["whole"])

    def value(self, found: re.Match[str]) -> Decimal:
        """Near enough to choose a plural form."""
        fraction = (found["fraction"] or "")[:3]
        return Decimal(f"{self.whole(found)[-_MAX_AMOUNT_DIGITS:]}.{fraction}")

    def money(self, found: re.Match[str]) -> str:
        """As "three euros fifty"."""
        whole, cents = self.whole(found), found["fraction"] or "00"
        if len(cents) != 2:
            return f"{self.amount(found)} {self.currency(found['sign'], self.value(found))}"
        name = self.currency(found["sign"], Decimal(whole[-_MAX_AMOUNT_DIGITS:]))
        rest = self.numbers.cardinal(str(int(cents))) if int(cents) else ""
        return f"{self.numbers.cardinal(whole)} {name} {rest}"

    def currency(self, sign: str, amount: Decimal) -> str:
        if names := _CURRENCY_NAMES.get(self._language, {}).get(sign):
            return names.split()[amount != 1]
        return self.numbers.currency(_CURRENCIES[sign], amount)

    def time(self, found: re.Match[str]) -> str:
        hour, minute = (self.numbers.cardinal(str(int(found[n]))) for n in ("hour", "minute"))
        between = _BETWEEN_HOURS_AND_MINUTES.get(self._language, "")
        return f"{hour} {between} {minute if int(found['minute']) else ''}"

    def _measure(self, found: re.Match[str]) -> str:
        return self.numbers.measure(self.amount(found), self.value(found), _UNITS[found["unit"]])

    def _ordinal(self, found: re.Match[str]) -> str:
        return self.amount(found) if found["fraction"] else self.numbers.ordinal(self.whole(found))

    def _dotted(self, found: re.Match[str]) -> str:
        """As the version `3.11.2`."""
        between = f" {self.numbers.point} " if self._point != "," else " "
        return between.join(map(self.numbers.cardinal, found[0].split(".")))
