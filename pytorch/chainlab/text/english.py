"""How English reads money, times, dates, fractions and Roman numerals."""

import re
import unicodedata
from decimal import Decimal

from chainlab.text.expressions import Expressions, Reader

# For one and for more: of the currency, then of its hundredth.
_CURRENCY_NAMES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
    "¥": ("yen", "yen", "sen", "sen"),
}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
_ROMAN = r"(?P<roman>(?=[IVXL])(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3}))(?<=[IVXLC])\b(?!['’])"
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
_DAY = r"(?P<day>[12]\d|3[01]|0?[1-9])"
_DENOMINATORS = {2: ("half", "halves"), 4: ("quarter", "quarters")}


class EnglishExpressions(Expressions):
    # One class of characters comes first, since that is what makes the search quick.
    clue = re.compile(
        r"[\d&¼-¾⅐-⅞SIVXL](?:(?<![SIVXL])|(?<=S)t\b|(?<=[IVXL])[IVXLC]*\b(?<!\bI)"
        r"|(?<=\sI)(?!\s[a-zA-Z]|['’\w]))"
    )

    def patterns(self) -> list[tuple[str, Reader]]:
        months = "|".join([*_MONTHS, *(rf"{month[:3]}t?\." for month in _MONTHS)])
        signs = re.escape("".join(_CURRENCY_NAMES))
        scale = r"(?P<scale>\s(?:thousand|[mb]illion|trillion)|(?i:k|m|bn?))\b"
        numbered = "Chapter|CHAPTER|Part|PART|Book|BOOK|Volume|VOLUME|Act|Scene|Section|War"
        return [
            (rf"(?P<sign>[{signs}])\s?{self.number}{scale}", self._large_sum),
            (r"(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))?\s?(?P<half>[apAP])\.?[mM]\b",
             self._time_of_day),
            (rf"(?P<year>[12]\d{{3}})-(?P<month>0[1-9]|1[0-2])-{_DAY}(?!\d)", self._iso_date),
            (rf"\b(?P<month>{months})\s{_DAY}(?![\w%]|[:.,]\d)", self._day_of_month),
            (r"(?P<decade>(?:1[1-9]|20)?\d0)['’]?s\b", self._decade),
            (r"(?:\(\d{3}\)\ ?|\d{3}-)\d{3}-\d{4}(?!\d)", self._telephone),
            (r"(?:(?P<whole>\d+)\ )?(?<![\d/])(?P<ratio>1/2|[12]/3|[13]/4|[1357]/8)(?![\d/])",
             self._fraction),
            (r"(?:(?P<whole>\d+)\ ?)?(?P<ratio>[¼-¾⅐-⅞])", self._fraction),
            (r"(?<![\w.])\.(?P<digits>\d+)", lambda m: self.numbers.decimal("", m["digits"])),
            (r"(?:\bNo\.\s?|\#)(?=[1-9])", lambda _: "number"),
            (r"(?<=\d)–(?=\d)", lambda _: "to"),
            (r"\+(?=\s?\d)", lambda _: "plus"),
            (r"(?:\$\.(?=\d\d\b)|(?=\d\d?¢))(?P<cents>\d+)¢?", self._cents),
            (r"\bSt\b\.?(?=\s[A-Z])", self._saint_or_street),
            (r"\bSt\.", lambda _: "street"),
            (r"&c\b", lambda _: "et cetera"),
            (rf"\b(?P<noun>{numbered})\s(?!I\s[a-zA-Z]){_ROMAN}", self._numbered),
            (rf"(?<=[a-z]\s)(?=[IVX]{{2}}){_ROMAN}", self._roman),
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

    def _clock(self, found: re.Match[str], on_the_hour: str) -> str:
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        minutes = f"{'oh' if minute < 10 else ''} {self.numbers.cardinal(str(minute))}"
        return f"{self.numbers.cardinal(str(hour))} {minutes if minute else on_the_hour}"

    def _time_of_day(self, found: re.Match[str]) -> str:
        return f"{self._clock(found, '')} {found['half'].lower()} m"

    def _cents(self, found: re.Match[str]) -> str:
        cents = int(found["cents"])
        return f"{self.numbers.cardinal(str(cents))} {'cent' if cents == 1 else 'cents'}"

    def _large_sum(self, found: re.Match[str]) -> str:
        scale = _SCALES.get(found["scale"].lower(), found["scale"])
        return f"{self.amount(found)} {scale} {_CURRENCY_NAMES[found['sign']][1]}"

    def _iso_date(self, found: re.Match[str]) -> str:
        month, day = _MONTHS[int(found["month"]) - 1], self.numbers.ordinal(found["day"])
        return f"{month} {day} {self.numbers.year(found['year'])}"

    def _day_of_month(self, found: re.Match[str]) -> str:
        month = next(each for each in _MONTHS if each.startswith(found["month"][:3]))
        return f"{month} {self.numbers.ordinal(found['day'])}"

    def _decade(self, found: re.Match[str]) -> str:
        return re.sub("y$", "ie", self.numbers.year(found["decade"])) + "s"

    def _telephone(self, found: re.Match[str]) -> str:
        return self.numbers.one_by_one(re.sub(r"\D", "", found[0]))

    def _fraction(self, found: re.Match[str]) -> str:
        above, below = re.findall(r"\d+", unicodedata.normalize("NFKC", found["ratio"]))
        ordinal = self.numbers.ordinal(below)
        parts = _DENOMINATORS.get(int(below), (ordinal, f"{ordinal}s"))[above != "1"]
        if not found["whole"]:
            return f"{self.numbers.cardinal(above)} {parts}"
        count = self.numbers.cardinal(above) if above != "1" else "an" if below == "8" else "a"
        return f"{self.numbers.cardinal(found['whole'])} and {count} {parts}"

    def _saint_or_street(self, found: re.Match[str]) -> str:
        """A street's name stands before it, capitalised though it does not start the sentence."""
        before = found.string[max(0, found.start() - 40) : found.start()]
        return "street" if re.search(r"[\w,] [A-Z\d]\w+ $", before) else "saint"

    def _numbered(self, found: re.Match[str]) -> str:
        return f"{found['noun']} {self.numbers.cardinal(_from_roman(found['roman']))}"

    def _roman(self, found: re.Match[str]) -> str:
        """After a name, as in `Henry VIII`, it is an ordinal."""
        digits = _from_roman(found["roman"])
        if re.search(r"[A-Z][a-z]+\s$", found.string[max(0, found.start() - 40) : found.start()]):
            return f"the {self.numbers.ordinal(digits)}"
        return found[0]


def _from_roman(numeral: str) -> str:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return str(sum(-value if value < following else value for value, following in pairs))
