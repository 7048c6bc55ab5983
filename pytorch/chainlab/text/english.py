"""How English reads money, times, dates, fractions, measures and telephone numbers."""

import re
from decimal import Decimal

from chainlab.text import conventions
from chainlab.text.english_names import (
    ALWAYS_NUMBERED,
    DOMAINS,
    STREETS,
    name_patterns,
)
from chainlab.text.expressions import (
    FRACTION_SIGNS,
    SPOKEN_SIGNS,
    Expressions,
    Patterns,
    split_ratio,
)

# For one and for more: of the currency, then of its hundredth.
_CURRENCY_NAMES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
    "¥": ("yen", "yen", "sen", "sen"),
}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_UNITS = {
    "ft": "length-foot", "yd": "length-yard", "yds": "length-yard", "mi": "length-mile",
    "lb": "mass-pound", "lbs": "mass-pound", "oz": "mass-ounce", "fl oz": "volume-fluid-ounce",
    "sq ft": "square-foot", "ft²": "square-foot", "sq m": "square-meter", "gal": "volume-gallon",
    "tsp": "teaspoon", "tbsp": "tablespoon", "L": "volume-liter", "mL": "volume-milliliter",
    "kph": "kilometer-per-hour", "mpg": "mile-per-gallon", "kcal": "kilocalorie",
    "KB": "kilobyte", "kB": "kilobyte", "W": "power-watt", "V": "electric-volt",
    "ms": "millisecond", "sec": "duration-second", "min": "duration-minute",
    "mins": "duration-minute", "hr": "duration-hour", "hrs": "duration-hour",
}  # fmt: skip
_SIGNS = {"±": "plus or minus", "≈": "approximately", "<": "less than", ">": "greater than",
          "≤": "less than or equal to", "≥": "greater than or equal to", "§": "section", "@": "at",
          "²": "squared", "³": "cubed", "^": "to the power of", "¢": "cents"}  # fmt: skip
_DAY = r"(?P<day>[12]\d|3[01]|0?[1-9])"
_DENOMINATORS = {2: ("half", "halves"), 4: ("quarter", "quarters")}
_TELEPHONE = r"""(?:
    (?:1[-.\ ])?(?:\(\d{3}\)\ ?\d{3}[-.\ ]|\d{3}[-.]\d{3}[-.]|\d{3}\ \d{3}[-\ ])\d{4}
    | \+\d{1,3}(?:[-.\ ]?\(?\d\)?){7,12} | 0\d{2,4}(?:[-\ ]\d{3,6}){1,2}
    | (?!\d\d0-\d{3}0)\d{3}-\d{4} | \d{5}-\d{4} | \d{10,11}(?<!000)
    )(?![-.,]?\d)"""
# Digits that a word before them shows to be dialled, or a postal code.
_CODE = r"""(?:(?i:(?<=\bcall\s)|(?<=\bdial\s)|(?<=\bextension\s)|(?<=\bzip\scode\s))\d{3,}+(?<!00)
    (?!\s(?:people|[a-z]+[^isu]s)\b) | (?<=,\s[A-Z]{2}\s)\d{5})(?![-.,]?\d)"""


class EnglishExpressions(Expressions):
    # One class of characters comes first, since that is what makes the search quick.
    clue = re.compile(
        rf"""[\d{FRACTION_SIGNS}{SPOKEN_SIGNS}.:ACDHILPRSVX](?:(?<![.:A-Z])
        | (?<=\.)(?:(?:{DOMAINS})\b|(?<=www\.)) | (?<=:)//
        | (?<=[A-Z])[a-z]{{1,2}}\b(?:{"|".join(f"(?<={each})" for each in STREETS)})(?<!\.\sDr)
        | (?<=[IVXL])[IVXLC]*\b(?<!\bI)
        | (?<=[a-zA-Z]\sI)(?:(?!\s[a-zA-Z]|\w|['’][^s])|\s(?:and|or|of|in|to|is)\b
          |{"|".join(f"(?<={re.escape(each)}.I)" for each in ALWAYS_NUMBERED)}))""",
        re.VERBOSE,
    )
    units = conventions.UNITS | _UNITS

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self.signs = self.signs | _SIGNS

    def patterns(self) -> Patterns:
        number, unit, sign = self.number, self.unit, self.sign
        short = (rf"{month[:3]}t?\b\.?" for month in self.months if month != "May")
        month = rf"(?P<month>{'|'.join([*self.months, *short])})"
        scale = r"(?P<scale>\s(?:thousand|[mb]illion|trillion)|(?i:k|m|bn?))\b"
        ratio = r"[1-9]/(?:[2-9]|10)|\d\d?/(?:16|32|64|100)"
        return [
            *name_patterns(self.numbers),
            (rf"{sign}\s?{number}{scale}", self.large_sum),
            (rf"{sign}\s?(?P<low>\d[\d,.]*+)[-–]{number}{scale}", self.range_of_money),
            (r"(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))?\s?(?P<half>[apAP])\.?[mM]\b",
             self._time_of_day),
            (rf"\b{month}\s{_DAY}(?:[-–](?P<last>[12]?\d|3[01]))?(?![\w%]|[:.,]\d)", self._days),
            (rf"{_DAY}(?:[-–](?P<last>[12]?\d|3[01]))?\s{month}(?!\w|\s\d\d?\b)", self._days),
            (r"(?P<decade>(?:1[1-9]|20)?\d0)['’]?s\b", self._decade),
            (rf"(?<!\d[-.]){_TELEPHONE}|{_CODE}", self._telephone),
            (r"(?<![\d/])(?:24/7|9/11|50/50|20/20)(?![\d/])", self.one_after_another),
            (rf"""(?:(?P<whole>\d+)[-\ ]?)?
                (?P<ratio>[{FRACTION_SIGNS}]|(?<![\d/])(?:{ratio})(?![\d/]))
                (?:\s?{unit})?""", self._fractional_measure),
            (r"(?P<feet>\d)['’′]\s?(?P<inches>1[01]|\d)(?:[\"”″]|'')", self._height),
            (rf"{number}-{unit}", self._attributive_measure),
            (rf"{number}(?:in\b|\sin\.(?=\s[a-z])|″)", self._inches),
            (r"\d++(?:\.\d+)?m\b", lambda found: self._with_letter(found[0])),
            (r"(?<![\w.])\.(?P<digits>\d+)", lambda m: self.numbers.decimal("", m["digits"])),
            (r"(?:\bNo\.\s?|\#)(?=[1-9])", lambda _: "number"),
            (r"(?<![^\s(])~(?=\d)(?<!\d\s~)", lambda _: "about"),
            (r"(?<![^\s(])[<>](?=\d)", lambda found: _SIGNS[found[0]]),
            (r"(?<=\d)(?<!:\d\d):(?=\d(?![\d:]))", lambda _: "to"),
            (r"(?<=[\dgmb])/(?=(?:hour|day|week|month|year|person)\b)", lambda _: "per"),
            (r"(?:\$\.(?=\d\d\b)|(?=\d\d?¢))(?P<cents>\d+)¢?", self._cents),
            (r"&c\b", lambda _: "et cetera"),
            *super().patterns(),
        ]  # fmt: skip

    def money(self, found: re.Match[str]) -> str:
        """As "three dollars fifty cents"."""
        names, cents = _CURRENCY_NAMES.get(found["sign"]), found["fraction"] or ""
        if not names or len(cents) != 2 or not int(cents):
            return super().money(found)
        small = f"{self.numbers.cardinal(str(int(cents)))} {names[2 + (int(cents) != 1)]}"
        if not (whole := self.whole(found).lstrip("0")):
            return small
        return f"{self.numbers.cardinal(whole)} {names[whole != '1']} {small}"

    def currency(self, sign: str, amount: Decimal) -> str:
        names = _CURRENCY_NAMES.get(sign)
        return names[amount != 1] if names else super().currency(sign, amount)

    def time(self, found: re.Match[str]) -> str:
        on_the_hour = "o'clock" if 0 < int(found["hour"]) <= 12 else "hundred"
        return self._clock(found, on_the_hour)

    def scale(self, written: str) -> str:
        return _SCALES.get(written.lower(), written)

    def date(self, year: str, month: str, day: str) -> str:
        return f"{self.months[int(month) - 1]} {self.numbers.ordinal(day)} {self.year(year)}"

    def month_and_day(self, first: str, second: str) -> tuple[str, str] | None:
        if int(first) > 12:
            return second, first
        return (first, second) if int(second) > 12 else None

    def fraction(self, found: re.Match[str]) -> str:
        above, below = split_ratio(found["ratio"])
        ordinal = self.numbers.ordinal(below).removeprefix("one ")
        parts = _DENOMINATORS.get(int(below), (ordinal, f"{ordinal}s"))[above != "1"]
        if not found["whole"]:
            return f"{self.numbers.cardinal(above)} {parts}"
        count = self.numbers.cardinal(above) if above != "1" else "an" if below == "8" else "a"
        return f"{self.numbers.cardinal(found['whole'])} and {count} {parts}"

    def _clock(self, found: re.Match[str], on_the_hour: str) -> str:
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        minutes = f"{'oh' if minute < 10 else ''} {self.numbers.cardinal(str(minute))}"
        return f"{self.numbers.cardinal(str(hour))} {minutes if minute else on_the_hour}"

    def _time_of_day(self, found: re.Match[str]) -> str:
        return f"{self._clock(found, '')} {found['half'].lower()} m"

    def _cents(self, found: re.Match[str]) -> str:
        cents = int(found["cents"])
        return f"{self.numbers.cardinal(str(cents))} {'cent' if cents == 1 else 'cents'}"

    def _day_of_month(self, found: re.Match[str]) -> str:
        return f"{self._month(found)} {self.numbers.ordinal(found['day'])}"

    def _month(self, found: re.Match[str]) -> str:
        return next(each for each in self.months if each.startswith(found["month"][:3]))

    def _days(self, found: re.Match[str]) -> str:
        """As `May 5`, `May 5-7` or `25 December`."""
        last = f"to {self.numbers.ordinal(found['last'])}" if found["last"] else ""
        if found.start("month") == found.start():
            return f"{self._day_of_month(found)} {last}"
        article = "" if found.string.endswith(("the ", "The "), 0, found.start()) else "the"
        return f"{article} {self.numbers.ordinal(found['day'])} {last} of {self._month(found)}"

    def _decade(self, found: re.Match[str]) -> str:
        return re.sub("y$", "ie", self.numbers.year(found["decade"])) + "s"

    def _telephone(self, found: re.Match[str]) -> str:
        spoken = re.sub(r"^((?:one )?eight) zero zero", r"\1 hundred", self.digits(found))
        return f"plus {spoken}" if found[0].startswith("+") else spoken

    def _fractional_measure(self, found: re.Match[str]) -> str | None:
        above, below = map(int, split_ratio(found["ratio"]))
        if above >= below:
            return None
        if not found["unit"]:
            return self.fraction(found)
        amount = Decimal(2 if found["whole"] else 1)
        return self.numbers.measure(self.fraction(found), amount, self.units[found["unit"]])

    def _height(self, found: re.Match[str]) -> str:
        return " foot ".join(map(self.numbers.cardinal, found.groups()))

    def _attributive_measure(self, found: re.Match[str]) -> str:
        """As in `a 5-km run`."""
        return self.numbers.measure(self.amount(found), Decimal(1), self.units[found["unit"]])

    def _inches(self, found: re.Match[str]) -> str:
        return self.numbers.measure(self.amount(found), self.value(found), "length-inch")

    def _with_letter(self, written: str) -> str:
        """`5m` may be metres, minutes or millions, so the letter stays."""
        whole, _, fraction = written[:-1].partition(".")
        return f"{self.numbers.decimal(whole, fraction)} {written[-1]}"
