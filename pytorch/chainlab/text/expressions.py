"""Finds numbers, money, times and the like in a text, and says how they are read aloud.

No digit or spoken sign is passed over: one whose reading is not known becomes `<UNK>`.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from functools import cached_property, partial

from chainlab.text import conventions
from chainlab.text.numbers import NumberWords
from chainlab.text.rules import UNKNOWN_WORD

Patterns = list[tuple[str, Callable[[re.Match[str]], str | None]]]
"""In order of precedence, each with its reader. A reader that gives None leaves it to the rest."""

FRACTION_SIGNS = "¼-¾⅐-⅞"
SPOKEN_SIGNS = "&+=×÷±≈≠≤≥√∞%％٪‰°§@$¢£¥￥₠-₿"
HOUR, MINUTE = r"(?P<hour>[01]?\d|2[0-4])", r"(?P<minute>[0-5]\d)"
WORD_END = r"(?![A-Za-zÀ-ɏА-я])"
_SPACE = r"[\xa0\u2009\u202f'’٬]"
# Joined to a word or doubled, a sign is more often a code, as in `%um`, `=bold=` or `@@`.
_SPOKEN_SIGN = rf"""&(?:amp;)? | (?<=\d)(?:[{SPOKEN_SIGNS}]|[/*^](?=\d)|[⁰¹²³⁴-⁹]+)
    | (?<![A-Za-z{SPOKEN_SIGNS}])[{SPOKEN_SIGNS}](?![A-Za-z>{SPOKEN_SIGNS}])
    | [{SPOKEN_SIGNS}](?=\d) | (?<=\w)[+=](?=\w) | (?<=\b[A-Z])\+(?!\+)
    | (?<=\d\s)[/*](?=\s\d) | (?<=\w\s)[<>](?=\s\d)
"""
_MAX_AMOUNT_DIGITS = 15
_MAX_RANGE_CHARACTERS = 40


class Expressions:
    """What all languages share. A subclass puts its own patterns before these."""

    clue = re.compile(rf"[\d{FRACTION_SIGNS}{SPOKEN_SIGNS}]")
    """Every expression has one. It is far quicker to seek, and most texts have none."""
    number_words = NumberWords
    units: Mapping[str, str] = conventions.UNITS

    def __init__(self, language: str) -> None:
        self.numbers = self.number_words(language)
        self.language = code = self.numbers.language
        self.signs = conventions.SIGNS.get(language) or conventions.SIGNS.get(code, {})
        self._currencies = conventions.CURRENCIES | conventions.LOCAL_CURRENCIES.get(code, {})
        self.months: list[str] = list(self.numbers.locale.months["format"]["wide"].values())
        self._patterns = [(re.compile(each, re.VERBOSE), read) for each, read in self.patterns()]
        # One search finds the next expression of any kind. It cannot use a group's name twice,
        # and is quicker for knowing that none starts within a word.
        either = re.sub(r"\(\?P<\w+>", "(?:", "|".join(x.pattern for x, _ in self._patterns))
        self._any = re.compile(rf"(?!(?<=[A-Za-z])[A-Za-z]|\s)(?:{either})", re.VERBOSE)

    def find(self, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        """The start and end of each expression in that part of `text`, and its words."""
        if not self.clue.search(text, start, end):
            return
        while place := self._any.search(text, start, end):
            start = place.start() + 1
            for pattern, read in self._patterns:
                found = pattern.match(text, place.start(), end)
                if found and (spoken := read(found)) is not None:
                    yield *found.span(), spoken
                    start = found.end()
                    break

    @property
    def month_names(self) -> list[str]:
        """In full, and short."""
        short = self.numbers.locale.months["format"]["abbreviated"].values()
        return [*self.months, *(each.rstrip(".") for each in short)]

    @property
    def number(self) -> str:
        """The pattern of an amount. A full stop that cannot be grouping is a decimal point."""
        if self.numbers.decimal_sign == "," or self.language == "de":
            dot = r"\." if self.numbers.decimal_sign == "," else _SPACE
            groups, point = rf"(?:(?:{dot}|\ |{_SPACE})\d{{3}})+", "[,.]"
        else:
            # Indian groups have two digits. A plain space may also stand between two numbers.
            groups = rf"(?:,\d\d){{0,5}}(?:(?:,|{_SPACE})\d{{3}})+|(?:\ \d{{3}}){{2,}}|\ 0\d\d"
            point = "[.．٫]"
        whole = rf"(?!0)\d{{1,3}}(?:{groups})(?!\d)|\d++"
        return rf"(?P<whole>{whole})(?:{point}(?P<fraction>\d++))?"

    @property
    def sign(self) -> str:
        """The pattern of a currency's sign or code."""
        return rf"(?P<sign>{any_of(self._currencies)}){WORD_END}"

    @property
    def unit(self) -> str:
        """A unit of one letter may instead begin an abbreviation, or a word such as `m'ont`."""
        return rf"(?P<unit>{any_of(self.units)})(?:(?<![A-Za-z])|{WORD_END}(?!['’.-]\w|[²³]))"

    def patterns(self) -> Patterns:
        number, sign, unit = self.number, self.sign, self.unit
        no_cents = r"(?:[,.:][-–]{1,2}(?![\w$€£]))?"
        million = r"[mb]il[ljhiy]{1,2}[aoãóõö][^\W\d]*|mio\b|mrd\b"  # in Europe's languages
        scale = rf"(?P<scale>\s(?i:{million})|[万萬亿億만억]+)"
        currency = any_of(self._currencies)
        return [
            (r"(?P<a>\d\d?)[./-](?P<b>\d\d?)[./-](?P<year>[12]\d{3})(?![./-]?\d)",
             self.numeric_date),
            (r"(?P<year>[12]\d{3})[./-](?P<a>\d\d?)[./-](?P<b>\d\d?)(?![./-]?\d)",
             self.numeric_date),
            (rf"[-–~～〜](?=\s?(?:{currency})?\d)", self._dash),
            (rf"(?:−\s?|(?<![^\s(=:：，\u3040-\u9fff])[-–])(?=(?:{currency})?\d)",
             lambda _: self.numbers.minus),
            *self._time_patterns(),
            (rf"{sign}\s?{number}{scale}", self.large_sum),
            (rf"{sign}\s?(?P<low>\d[\d,.]*+)[-–]{number}(?![-–]\d){scale}?", self.range_of_money),
            (rf"{sign}\s?{number}{no_cents}", self.money),
            (rf"{number}{no_cents}\s?{sign}(?!\d)", self.money),
            (rf"{number}\s?{unit}", self._measure_unless_year),
            (rf"(?<!\d)(?P<unit>%){number}", self.measure),
            *self._ordinal_patterns(),
            (rf"[{FRACTION_SIGNS}]|(?<![\d/])\d\d?[/⁄]\d{{1,3}}(?![\d/])", self._ratio),
            (r"\d\d?/\d\d?/\d\d(?![\d/])", self.one_after_another),
            (r"\d++(?:\.\d++){2,}(?!,\d)", self._dotted_unless_grouped),
            (r"\d++(?:,\d\d?(?!\d)){2,}(?!,?\d)", self.one_after_another),
            (r"(?:1[1-9]|20)\d\d(?![.,．٫]?\d)", self.bare_year),
            (number, self.amount),
            (_SPOKEN_SIGN, self._sign),
        ]  # fmt: skip

    def amount(self, found: re.Match[str], gender: str = "") -> str:
        if found["fraction"]:
            return self.numbers.decimal(self.whole(found), found["fraction"])
        return self.numbers.cardinal(self.whole(found), gender)

    def whole(self, found: re.Match[str]) -> str:
        return re.sub(r"\D", "", found["whole"])

    def value(self, found: re.Match[str]) -> Decimal:
        """Near enough to choose a plural form."""
        fraction = (found["fraction"] or "")[:3]
        return Decimal(f"{self.whole(found)[-_MAX_AMOUNT_DIGITS:]}.{fraction}")

    def digits(self, found: re.Match[str]) -> str:
        return self.numbers.one_by_one(re.sub(r"\D", "", found[0]))

    def money(self, found: re.Match[str]) -> str:
        """As "three euros fifty"."""
        whole, cents = self.whole(found), found["fraction"] or "00"
        if len(cents) != 2:
            return f"{self.amount(found)} {self.currency(found['sign'], self.value(found))}"
        name = self.currency(found["sign"], Decimal(whole[-_MAX_AMOUNT_DIGITS:]))
        rest = self.numbers.cardinal(str(int(cents))) if int(cents) else ""
        is_feminine = found["sign"] in ("£", "GBP") and self.language != "de"
        return f"{self.numbers.cardinal(whole, self._gender(is_feminine))} {name} {rest}"

    def large_sum(self, found: re.Match[str]) -> str:
        name = self.currency(found["sign"], Decimal(100))
        return f"{self.amount(found)} {self.scale(found['scale'] or '')} {name}"

    def scale(self, written: str) -> str:
        return written

    def currency(self, sign: str, amount: Decimal) -> str:
        return self.numbers.currency(self._currencies[sign], amount)

    def measure(self, found: re.Match[str]) -> str:
        unit = self.units[found["unit"]]
        gender = self._gender() if unit != "percent" or self.language == "de" else ""
        return self.numbers.measure(self.amount(found, gender), self.value(found), unit)

    def time(self, found: re.Match[str]) -> str:
        hour, minute = str(int(found["hour"])), found["minute"] or ""
        if self.language not in conventions.TIMES:
            return f"{self.numbers.cardinal(hour)} {minute and self.numbers.cardinal(minute)}"
        gender, on_the_hour, past_it = conventions.TIMES[self.language]
        return (past_it if int(minute or 0) else on_the_hour).format(
            hour=self.numbers.cardinal(hour, gender),
            hours=self.numbers.measure("", Decimal(hour), "duration-hour"),
            minute=self.numbers.cardinal(str(int(minute or 0))),
        )

    def date(self, year: str, month: str, day: str) -> str | None:
        """In the language's long form. None if it is not known how its days are said."""
        if self.language not in conventions.DAY_FORMS:
            return None
        form, day = conventions.DAY_FORMS[self.language], str(int(day))
        if day == "1" and self.language in ("fr", "it", "pt"):
            form = "-masculine"
        fields = {
            "d": self.numbers.cardinal(day) if form is None else self.numbers.ordinal(day, form),
            "M": self.numbers.cardinal(str(int(month))),
            "MMMM": self.months[int(month) - 1],
            "y": self.year(year),
        }
        pattern = self.numbers.locale.date_formats["long"].pattern.replace(".", "")
        return re.sub(r"'([^']*)'|[dMy]+", lambda each: each[1] or fields[each[0]], pattern)

    def year(self, digits: str) -> str:
        return self.numbers.year(digits)

    def bare_year(self, found: re.Match[str]) -> str | None:
        return self.year(found[0])

    def month_and_day(self, first: str, second: str) -> tuple[str, str] | None:
        """Of a date that ends with its year. None if either could be the month."""
        return second, first

    def dotted(self, found: re.Match[str]) -> str:
        """As the version `3.11.2`."""
        between = f" {self.numbers.point} " if self.numbers.decimal_sign != "," else " "
        return between.join(map(self.numbers.cardinal, found[0].split(".")))

    def _time_patterns(self) -> Patterns:
        """A full stop divides hours from minutes only next to a word that says it is a time."""
        after = r"\s?(?:Uhr|uur|h|hs|horas|heures)\b"
        cues = (r"kl\.", "kl", "klo", "klockan", "klokken", "kello", "ore", "alle", r"godz\.")
        before = "|".join(rf"(?<=\b{cue}\s)" for cue in cues)
        patterns = [
            rf"(?<!\d:){HOUR}[:：]{MINUTE}(?!:?\d)(?:{after})?",
            rf"{HOUR}\.{MINUTE}{after}",
            rf"(?i:{before}){HOUR}\.{MINUTE}(?!\.?\d)",
        ]
        if self.language in conventions.TIMES:
            mark = {"de": "Uhr", "fr": "h", "nl": "u", "pt": "h"}.get(self.language, "(?!)")
            patterns.append(rf"{HOUR}\s?{mark}(?:\s?{MINUTE})?\b")
        return [(pattern, self.time) for pattern in patterns]

    def _ordinal_patterns(self) -> Patterns:
        def read(form: str, found: re.Match[str]) -> str:
            return self.numbers.ordinal(re.sub(r"\D", "", found[0]), form)

        digits = r"\d++(?:,\d{3})*" if self.numbers.decimal_sign == "." else r"\d++"
        months = any_of(self.month_names)
        return [
            (
                rf"(?:{each.replace('#', digits).replace('MONTH', months)})(?!\w)",
                partial(read, form),
            )
            for each, form in conventions.ORDINALS.get(self.language, {}).items()
        ]

    def _gender(self, is_feminine: bool = False) -> str:
        if self.language not in conventions.GENDERED:
            return ""
        return "feminine" if is_feminine else "masculine"

    def numeric_date(self, found: re.Match[str]) -> str:
        year, first, second = found["year"], found["a"], found["b"]
        starts_with_year = found.start("year") == found.start()
        pair = (first, second) if starts_with_year else self.month_and_day(first, second)
        is_date = pair and 1 <= int(pair[0]) <= 12 and 1 <= int(pair[1]) <= 31
        if pair and is_date and (spoken := self.date(year, *pair)):
            return spoken
        return self.one_after_another(found)

    def one_after_another(self, found: re.Match[str]) -> str:
        numbers = re.findall(r"\d+", found[0])
        return " ".join(self.year(x) if len(x) == 4 else self.numbers.cardinal(x) for x in numbers)

    def _dash(self, found: re.Match[str]) -> str | None:
        """A range rises, as a score or a code need not. `1939-45` rises in its last digits."""
        text, place = found.string, found.start()
        low = self._low_end.search(text, max(0, place - _MAX_RANGE_CHARACTERS), place)
        high = re.match(r"\s?\D{0,3}(\d[\d,.:]*+)(\s?=|-\d)?", text[place + 1 :][:40])
        if not (low and high) or text[place - 1].isspace() > text[place + 1].isspace():
            return None
        if high[2] and "=" in high[2]:
            return self.numbers.minus
        start, end = (re.sub(r"[,.:](?=\d{3})|[,.:]$", "", each[1]) for each in (low, high))
        if len(start) == 4 and len(end) == 2:
            end = start[:2] + end
        is_code = high[2] or text.endswith("-", 0, low.start()) or re.match(r"0\d+$", end)
        rises = _size(start) < _size(end) and not re.match(r"0\d+$", start)
        is_range = found[0] != "-" or ":" in start + end or low[2] or (rises and not is_code)
        return self.signs.get("–", "") if is_range else ""

    @cached_property
    def _low_end(self) -> re.Pattern[str]:
        after = any_of(
            [*self.units, *self._currencies, "am", "pm", "a.m.", "s", "st", "nd", "rd", "th"]
        )
        return re.compile(rf"(?<![\d,.:])(\d[\d,.:]*+)(\s?(?:{after}|[hk年月日]))?\s?$")

    def range_of_money(self, found: re.Match[str]) -> str:
        """In `$5-10`, the currency is said last."""
        low = " ".join(spoken for *_, spoken in self.find(found["low"], 0, len(found["low"])))
        return f"{low} {self.signs.get('–', '')} {self.large_sum(found)}"

    def _ratio(self, found: re.Match[str]) -> str:
        above, below = map(self.numbers.cardinal, split_ratio(found[0]))
        words = conventions.FRACTIONS.get(self.language, f"{{above}} {UNKNOWN_WORD} {{below}}")
        return words.format(above=above, below=below)

    def _measure_unless_year(self, found: re.Match[str]) -> str | None:
        """`2020 m.` is a year in Lithuanian, as `2020 g.` is in several languages."""
        is_year = re.fullmatch(r"[12]\d{3}\s?[mg]", found[0]) and self.language != "en"
        return (
            None if is_year and found.string.startswith(".", found.end()) else self.measure(found)
        )

    def _dotted_unless_grouped(self, found: re.Match[str]) -> str | None:
        return None if re.fullmatch(self.number, found[0], re.VERBOSE) else self.dotted(found)

    def _sign(self, found: re.Match[str]) -> str:
        if found[0] in self._currencies:
            return self.currency(found[0], Decimal(100))
        if unit := self.units.get(found[0]):
            return self.numbers.measure("", Decimal(100), unit)
        return self.signs.get(found[0].removesuffix("amp;").replace("*", "×"), UNKNOWN_WORD)


def any_of(literals: Iterable[str]) -> str:
    """A pattern that prefers the longest."""
    return "|".join(map(re.escape, sorted(set(literals), key=lambda each: (-len(each), each))))


def split_ratio(ratio: str) -> list[str]:
    """The numerator and the denominator of `3/4` or `¾`."""
    return re.findall(r"\d+", unicodedata.normalize("NFKC", ratio))


def _size(number: str) -> float:
    return float(".".join(re.findall(r"\d+", number)[:2]))
