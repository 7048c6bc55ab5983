"""What holds for numbers in every language that `text.language` accepts."""

import random
import re
import unicodedata
from datetime import date, time
from importlib.resources import files
from xml.etree import ElementTree

import pytest
from babel.dates import format_date, format_time
from babel.numbers import format_currency, format_decimal, format_percent
from unicode_rbnf import RbnfEngine

from chainlab.text.cldr_corrections import MAX_NUMBERS
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import UNKNOWN_WORD, TextRules

LANGUAGES = sorted({*RbnfEngine.get_supported_languages()} - {"am", "lo"})  # which are refused


@pytest.fixture(scope="module", params=LANGUAGES)
def language(request):
    return request.param


@pytest.fixture(scope="module")
def say(language):
    normalise = Normaliser(TextRules("lower", language=language))
    return lambda text: " ".join(normalise(text))


def assert_all_differ(say, texts):
    seen = {}
    for text in dict.fromkeys(texts):
        words = say(text)
        assert words and not re.search(r"\d", words), text
        if UNKNOWN_WORD not in words:
            assert seen.setdefault(words, text) == text, words


def test_different_numbers_give_different_words(language, say):
    draw = random.Random(0)
    round_ = [a * 10**k + b for k in (2, 3, 4, 5, 6, 9) for a in (1, 2, 3, 11, 20) for b in (0, 1)]
    numbers = [*range(32), *round_, *(draw.randrange(10**k) for k in range(2, 12) for _ in "ab")]
    assert_all_differ(say, (format_decimal(each, locale=language) for each in numbers))
    known = [each for each in numbers if each <= MAX_NUMBERS.get(language, each)]
    assert UNKNOWN_WORD not in say(" ; ".join(map(str, known)))


def test_no_digit_of_a_year_a_decimal_or_a_sum_is_lost(language, say):
    years = [f"{year}" for year in (19, 28, 195, 1900, 1905, 1950, 1990, 2000, 2008, 2080)]
    amounts = (3, 35, 3.5, 3.05, 3.005, 0.35, 30.5, -3.5, 3500, 3500.5)
    assert_all_differ(say, years)
    assert_all_differ(say, (f"{year}年" for year in years))
    assert_all_differ(say, (format_decimal(each, locale=language) for each in amounts))
    sums = (format_currency(each, "EUR", locale=language) for each in (3, 3.5, 3.05, 350, 3500))
    assert_all_differ(say, sums)


def test_no_digit_of_a_date_or_a_time_is_lost(language, say):
    days = [date(year, *rest) for year in (2001, 2010) for rest in ((1, 10), (10, 1), (1, 13))]
    assert_all_differ(say, (format_date(each, "medium", language) for each in days))
    assert_all_differ(say, (each.isoformat() for each in days))
    times = [time(hour, minute) for hour in (1, 10, 20, 21) for minute in (0, 1, 10)]
    assert_all_differ(say, (format_time(each, "HH:mm", locale=language) for each in times))


def test_a_sign_is_spoken_or_marked_as_unknown(language, say):
    for text in (format_percent(0.07, locale=language), "-7", "+7", "7°", "7 €", "$7", "7 &"):
        assert len(say(text)) > len(say("7")), text
    for sign in "+=×/":
        assert len(say(f"7{sign}5")) > len(say("7 ; 5")), sign


def test_the_decimal_point_has_its_own_word(language, say):
    """It is read from CLDR's file, past the library that garbles some of its rules."""
    code = language.partition("_")[0]
    rules = ElementTree.parse(files("unicode_rbnf") / f"rbnf/{language}.xml").iter("rbnfrule")
    listed = " ".join(rule.text for rule in rules if rule.get("value") in ("x.x", "x,x")).lower()
    words = say(format_decimal(7.5, locale=language))
    point = words.removeprefix(say("7")).removesuffix(say("5")).strip()
    assert point and (point in listed or (code, point) in [("ru", "запятая"), ("zu", UNKNOWN_WORD)])


def test_numbers_are_in_one_script(say):
    letters = filter(str.isalpha, say("0 1 2 3 4 5 6 7 8 9 10 20 100 1000 -1"))
    scripts = {unicodedata.name(each).split()[0] for each in letters if each not in UNKNOWN_WORD}
    assert len(scripts - {"MODIFIER", "KATAKANA"}) == 1
