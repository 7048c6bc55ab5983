"""The ways in which people read a number or an abbreviation, for the audio to choose from."""

import re
from functools import cache

from chainlab.text.numbers import NumberWords

_NUMBER = re.compile(r"\W*?(?P<whole>\d{0,7})(?:\.(?P<fraction>\d{1,7}))?[^\w%]*")
_ENGLISH_ABBREVIATIONS = {
    "st": ("saint", "street"),
    "dr": ("doctor", "drive"),
    "ft": ("feet", "foot", "fort"),
    "vs": ("versus", "v s"),
    "eg": ("for example", "e g"),
    "ie": ("that is", "i e"),
}
_numbers = cache(NumberWords)


def other_readings(written: str, language: str | None) -> list[str]:
    """Of one written word, with its punctuation. They may include the usual reading."""
    if not language or (written.isalpha() and len(written) > 2):
        return []
    is_english = language.startswith("en")
    if is_english and (ways := _ENGLISH_ABBREVIATIONS.get(re.sub(r"\W", "", written).lower())):
        return list(ways)
    if (
        not (found := _NUMBER.fullmatch(written))
        or not written.isascii()
        or re.search(r"[$#+]", written)
    ):
        return []
    numbers, whole, fraction = _numbers(language), found["whole"], found["fraction"]
    if is_english and fraction:
        wholes = _english(whole, numbers) if whole.strip("0") else ["zero", "oh", "nought", ""]
        fractions = [*_by_digit(fraction, numbers), numbers.cardinal(fraction)]
        return [f"{before} point {after}" for before in wholes for after in fractions]
    if fraction or not whole:
        return []
    return (
        _english(whole, numbers)
        if is_english
        else [numbers.cardinal(whole), numbers.one_by_one(whole)]
    )


def whole_number_readings(digits: str, language: str) -> list[str]:
    """As an amount, with the usual reading first."""
    ways = [plain := _numbers(language).cardinal(digits)]
    if language.startswith("en"):
        ways.append(
            re.sub(r"(hundred|thousand) (?=[a-z-]+$)(?!thousand|million)", r"\1 and ", plain)
        )
        ways += [re.sub("^one (?=hundred|thousand|million)", "a ", each) for each in ways]
    return list(dict.fromkeys(ways))


def _english(digits: str, numbers: NumberWords) -> list[str]:
    ways = whole_number_readings(digits, "en")
    if len(digits) in (3, 4):  # as nine eleven, or twelve hundred
        high, low = numbers.cardinal(digits[:-2]), digits[-2:]
        rest = "hundred" if low == "00" else "oh " * (low < "10") + numbers.cardinal(str(int(low)))
        ways.append(f"{high} {rest}")
    return [*ways, *_by_digit(digits, numbers)]


def _by_digit(digits: str, numbers: NumberWords) -> list[str]:
    return [spoken := numbers.one_by_one(digits), spoken.replace("zero", "oh")]
