"""How Chinese and Japanese read numbers."""

import re

from chainlab.text.expressions import Expressions, Patterns

# Before these, 2 is 两. The longer words that are ruled out name a place in an order.
_CLASSIFIERS = (
    "[个個只隻本张張条條位名件次天岁歲点點种種辆輛台家块塊元人倍周份杯瓶双雙米斤吨噸万萬千亿億]"
    "|年(?![级級])|小[时時]|分[钟鐘]|公[里斤]"
)


class JapaneseExpressions(Expressions):
    def patterns(self) -> Patterns:
        return [(r"0\d{1,3}-\d{2,4}-\d{4}(?!\d)", self.digits), *super().patterns()]

    def money(self, found: re.Match[str]) -> str:
        return f"{self.amount(found)} {self.currency(found['sign'], self.value(found))}"


class ChineseExpressions(JapaneseExpressions):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._two, self._hour = "两点" if language in ("zh", "yue_Hans") else "兩點"

    def patterns(self) -> Patterns:
        return [
            (r"\d{4}(?=\s?年|[-–~～至到]\d{4}\s?年)", self.digits),
            (r"1[3-9]\d{9}(?!\d)", self.digits),  # a mobile telephone
            (rf"(?<!第)2(?=\s?(?:{_CLASSIFIERS}))", lambda _: self._two),
            *super().patterns(),
        ]

    def amount(self, found: re.Match[str], gender: str = "") -> str:
        return re.sub("^二(?=[千万萬亿億])", self._two, super().amount(found))

    def year(self, digits: str) -> str:
        return self.numbers.one_by_one(digits)

    def bare_year(self, found: re.Match[str]) -> None:
        """Without 年 it is an amount."""

    def time(self, found: re.Match[str]) -> str:
        hour, minute = int(found["hour"]), found["minute"]
        spoken = (self._two if hour == 2 else self.numbers.cardinal(str(hour))) + self._hour
        return f"{spoken}{self.numbers.cardinal(minute)}分" if int(minute) else spoken
