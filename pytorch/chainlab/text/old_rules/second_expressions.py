"""Where version 2 differs from today's rules in reading numbers and the like."""

import re
from decimal import Decimal
from functools import cached_property

from babel.numbers import get_currency_name
from unicode_rbnf import FormatPurpose

from chainlab.text.conventions import CURRENCIES
from chainlab.text.english import EnglishExpressions
from chainlab.text.english_names import from_roman
from chainlab.text.expressions import Expressions, Patterns
from chainlab.text.korean import KoreanExpressions
from chainlab.text.numbers import NumberWords

_SIGNS = "[$€£¥₹₽₩₺₴₪]"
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
_AND = {"en": "and", "de": "und", "es": "y", "fr": "et", "it": "e", "nl": "en", "pt": "e",
        "tr": "ve", "ru": "и", "pl": "i", "sv": "och", "da": "og", "no": "og"}  # fmt: skip
_ORDINAL_ENDPOINT_RULES = {
    "en": "(?i:st|nd|rd|th)", "fr": "(?:er|re|ère|e|ème)", "nl": "(?:e|ste|de)", "es": r"\.?[ºª]",
    "it": "[ºª]", "pt": r"\.?[ºª]", "sv": ":[ae]",
    "de": r"\.(?=\s(?:[a-zäöü]|Jan|Feb|März|April|Mai\b|Ju[nl]i|Aug|Sep|Okt|Nov|Dez|Jahrh))",
}  # fmt: skip


class _NumberWords(NumberWords):
    """CLDR's words as they come."""

    def _correct_rules(self) -> None:
        pass

    def cardinal(self, digits: str, gender: str = "") -> str:
        is_amount = len(digits) == 1 or (len(digits) <= 15 and int(digits[0]) != 0)
        return (is_amount and self._format(int(digits))) or self.one_by_one(digits)

    def ordinal(self, digits: str, form: str = "") -> str:
        spoken = len(digits) <= 15 and self._format(int(digits), FormatPurpose.ORDINAL)
        return spoken or self.cardinal(digits)

    def year(self, digits: str) -> str:
        is_plain = self.language in ("fr", "ja", "ru")
        spoken = not is_plain and self._format(int(digits), FormatPurpose.YEAR)
        return spoken or self.cardinal(digits)

    def measure(self, spoken: str, amount: Decimal, unit: str) -> str:
        return self._with_unit(spoken, amount, unit)

    def currency(self, code: str, amount: Decimal) -> str:
        return get_currency_name(code, amount, self.locale)

    @cached_property
    def minus(self) -> str:
        return self._format(-7).replace(self._format(7), "")

    @cached_property
    def point(self) -> str:
        between = self._format("7.5").removeprefix(self._format(7))
        if between.endswith(five := self._format(5)):
            return between.removesuffix(five)
        return "запятая" if self.language == "ru" else "".join(between.split()[-3:][:1])


class SecondExpressions(Expressions):
    clue = re.compile(r"[\d&]")
    number_words = _NumberWords

    @property
    def number(self) -> str:
        if self.numbers.decimal_sign == ",":
            groups, point = r"(?:[.\xa0\u202f ]\d{3})+", "[,.٫]"
        else:
            groups, point = r"(?:,\d\d){0,5}(?:,\d{3})+", "[.٫]"
        return rf"(?P<whole>(?!0)\d{{1,3}}{groups}(?!\d)|\d++)(?:{point}(?P<fraction>\d++))?"

    def patterns(self) -> Patterns:
        number, language = self.number, self.language
        units = "[%％٪‰]|°[CF]|°|km/h|mph|[kcm]m|[km]g|ml"
        year = r"\d{4}(?=年)" if language in ("zh", "yue") else r"(?:1[1-9]|20)\d\d(?![.,]?\d)"
        patterns: Patterns = [
            (rf"(?<![^\s(])[-−](?={_SIGNS}?\d)", lambda _: self.numbers.minus),
            (rf"(?P<sign>{_SIGNS})\s?{number}", self.money),
            (rf"{number}\s?(?P<sign>{_SIGNS})(?!\d)", self.money),
            (rf"{number}\s?(?P<unit>{units})(?![a-zA-Z])", self.measure),
            (rf"(?P<unit>%){number}", self.measure),
            (r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?!\d)(?:\sUhr\b)?", self.time),
        ]
        if ending := _ORDINAL_ENDPOINT_RULES.get(language):
            patterns.append((rf"{number}{ending}(?!\w)", self._ordinal))
        if conjunction := _AND.get(language):
            patterns.append(("&(?:amp;)?", lambda _: conjunction))
        return [
            *patterns,
            (r"\d+(?:\.\d{1,2}){2,}(?!\d)", self.dotted),
            (year, lambda found: self.numbers.year(found[0])),
            (number, self.amount),
        ]

    def currency(self, sign: str, amount: Decimal) -> str:
        if names := _CURRENCY_NAMES.get(self.language, {}).get(sign):
            return names.split()[amount != 1]
        return self.numbers.currency(CURRENCIES[sign], amount)

    def time(self, found: re.Match[str]) -> str:
        hour, minute = (self.numbers.cardinal(str(int(found[n]))) for n in ("hour", "minute"))
        between = {"de": "Uhr", "fr": "heures", "nl": "uur"}.get(self.language, "")
        return f"{hour} {between} {minute if int(found['minute']) else ''}"

    def _ordinal(self, found: re.Match[str]) -> str:
        return self.amount(found) if found["fraction"] else self.numbers.ordinal(self.whole(found))


class SecondKorean(KoreanExpressions, SecondExpressions):
    clue = re.compile(r"[\dA-Za-z]")


class SecondEnglish(EnglishExpressions, SecondExpressions):
    clue = re.compile(
        r"[\d&¼-¾⅐-⅞SIVXL](?:(?<![SIVXL])|(?<=S)t\b|(?<=[IVXL])[IVXLC]*\b(?<!\bI)"
        r"|(?<=\sI)(?!\s[a-zA-Z]|['’\w]))"
    )

    def patterns(self) -> Patterns:
        months = "|".join([*self.months, *(rf"{month[:3]}t?\." for month in self.months)])
        day = r"(?P<day>[12]\d|3[01]|0?[1-9])"
        scale = r"(?P<scale>\s(?:thousand|[mb]illion|trillion)|(?i:k|m|bn?))\b"
        nouns = "Chapter|CHAPTER|Part|PART|Book|BOOK|Volume|VOLUME|Act|Scene|Section|War"
        roman = r"(?P<roman>(?=[IVXL])(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3}))(?<=[IVXLC])\b(?!['’])"
        return [
            (rf"(?P<sign>[$€£₹¥])\s?{self.number}{scale}", self.large_sum),
            (r"(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))?\s?(?P<half>[apAP])\.?[mM]\b",
             self._time_of_day),
            (rf"(?P<year>[12]\d{{3}})-(?P<month>0[1-9]|1[0-2])-{day}(?!\d)",
             lambda found: self.date(*found.groups())),
            (rf"\b(?P<month>{months})\s{day}(?![\w%]|[:.,]\d)", self._day_of_month),
            (r"(?P<decade>(?:1[1-9]|20)?\d0)['’]?s\b", self._decade),
            (r"(?:\(\d{3}\)\ ?|\d{3}-)\d{3}-\d{4}(?!\d)", self.digits),
            (r"(?:(?P<whole>\d+)\ )?(?<![\d/])(?P<ratio>1/2|[12]/3|[13]/4|[1357]/8)(?![\d/])",
             self.fraction),
            (r"(?:(?P<whole>\d+)\ ?)?(?P<ratio>[¼-¾⅐-⅞])", self.fraction),
            (r"(?<![\w.])\.(?P<digits>\d+)", lambda m: self.numbers.decimal("", m["digits"])),
            (r"(?:\bNo\.\s?|\#)(?=[1-9])", lambda _: "number"),
            (r"(?<=\d)–(?=\d)", lambda _: "to"),
            (r"\+(?=\s?\d)", lambda _: "plus"),
            (r"(?:\$\.(?=\d\d\b)|(?=\d\d?¢))(?P<cents>\d+)¢?", self._cents),
            (r"\bSt\b\.?(?=\s[A-Z])", lambda m: "street" if _follows(r"[\w,] [A-Z\d]\w+ ", m)
             else "saint"),
            (r"\bSt\.", lambda _: "street"),
            (r"&c\b", lambda _: "et cetera"),
            (rf"\b(?P<noun>{nouns})\s(?!I\s[a-zA-Z]){roman}",
             lambda m: f"{m['noun']} {self.numbers.cardinal(from_roman(m['roman']))}"),
            (rf"(?<=[a-z]\s)(?=[IVX]{{2}}){roman}",
             lambda m: f"the {self.numbers.ordinal(from_roman(m[0]))}"
             if _follows(r"[A-Z][a-z]+\s", m) else m[0]),
            *SecondExpressions.patterns(self),
        ]  # fmt: skip


def _follows(pattern: str, found: re.Match[str]) -> bool:
    return bool(re.search(f"{pattern}$", found.string[max(0, found.start() - 40) : found.start()]))
