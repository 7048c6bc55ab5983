"""Korean's own ways to read numbers, and its names for Latin letters."""

import re
from collections.abc import Iterator
from string import ascii_uppercase

from chainlab.text.expressions import Expressions, Patterns

_LETTER_NAMES = (
    "에이 비 씨 디 이 에프 지 에이치 아이 제이 케이 엘 엠 "
    "엔 오 피 큐 알 에스 티 유 브이 더블유 엑스 와이 제트"
)
_LETTERS = str.maketrans(dict(zip(ascii_uppercase, _LETTER_NAMES.split(), strict=True)))
# Up to 99, these count with native numerals. The longer words that are ruled out do not.
_NATIVE_COUNTERS = (
    "개(?![월국년])|시(?!즌)|달(?!러)|배(?!속)|"
    "번째|명|살|마리|가지|사람|군데|곳|잔|병|벌|켤레|그루"
)  # fmt: skip
_MONTHS = {"6": "유월", "10": "시월"}
_PARTICLES = "에서|에게|으로|부터|까지|보다|처럼|이다|입니다|이고|이며|[은는이가을를의에로와과]"
_ENDING = re.compile(rf"(?:(?:{_PARTICLES})+(?![가-힣]))?[.,!?]*")


class KoreanExpressions(Expressions):
    clue = re.compile(rf"[A-Za-z]|{Expressions.clue.pattern}")

    def find(self, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        """A particle belongs to the word before it, however that is written."""
        for first, last, spoken in super().find(text, start, end):
            ending = found[0] if (found := _ENDING.match(text, last, end)) else ""
            yield first, last + len(ending), spoken.rstrip() + ending

    def patterns(self) -> Patterns:
        return [
            (r"0\d{1,2}-\d{3,4}-\d{4}(?!\d)", self._telephone),
            (r"(?P<month>6|10)월", lambda found: _MONTHS[found["month"]]),
            (r"1(?=\s?번째)", lambda _: "첫"),
            (rf"[1-9]\d?(?=\s?(?:{_NATIVE_COUNTERS}))", lambda found: self._native(found[0])),
            (rf"{self.number}\s?[%％]", lambda found: f"{self.amount(found)} 퍼센트"),
            *super().patterns(),
            (r"(?<![A-Za-z])(?:[A-Z]+|[a-z])(?![A-Za-z])", self._initials),
        ]

    def time(self, found: re.Match[str]) -> str:
        hour, minute = int(found["hour"]), int(found["minute"])
        say_hour = self._native if 1 <= hour <= 12 else self.numbers.cardinal
        minutes = f"{self.numbers.cardinal(str(minute))} 분" if minute else ""
        return f"{say_hour(str(hour))} 시 {minutes}"

    def date(self, year: str, month: str, day: str) -> str:
        name = _MONTHS.get(month.lstrip("0")) or f"{self.numbers.cardinal(str(int(month)))} 월"
        return f"{self.numbers.cardinal(year)} 년 {name} {self.numbers.cardinal(str(int(day)))} 일"

    def _native(self, digits: str) -> str:
        return self.numbers.by_rules("cardinal-native-attributive", digits)

    def _telephone(self, found: re.Match[str]) -> str:
        groups = map(self.numbers.one_by_one, found[0].split("-"))
        return " ".join(group.replace(" ", "").replace("영", "공") for group in groups)

    def _initials(self, found: re.Match[str]) -> str:
        return found[0].upper().translate(_LETTERS)
