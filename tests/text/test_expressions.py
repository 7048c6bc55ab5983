import pytest
from unicode_rbnf import RbnfEngine

from chainlab.config.loading import load_config
from chainlab.errors import ChainlabError
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules

READINGS = {
    "en": {
        "42, 1,000,000 and -0.05": "forty two one million and minus zero point zero five",
        "007 .5 3.11.2": "zero zero seven point five three point eleven point two",
        "$3.50 $1 £0.01": "three dollars fifty cents one dollar one penny",
        "€2.00 $1.5 million $5k": "two euros one point five million dollars five thousand dollars",
        "25% 1 km 2kg": "twenty five percent one kilometer two kilograms",
        "1st 22ND 1,000th": "first twenty second one thousandth",
        "1984, 1905 2005": "nineteen eighty four nineteen oh five two thousand five",
        "1,984": "one thousand nine hundred eighty four",
        "the 1980s, the '60s": "the nineteen eighties the sixties",
        "10:30 9:05 7:00 14:00": "ten thirty nine oh five seven o'clock fourteen hundred",
        "at 5pm or 10:30 a.m.": "at five p m or ten thirty a m",
        "May 5, Jan. 1, 2019-03-02": "may fifth january first march second twenty nineteen",
        "1/2 2 3/4 1½": "one half two and three quarters one and a half",
        "555-010-2030": "five five five zero one zero two zero three zero",
        "No. 5, #2, 3–4 mp3 A-1": "number five number two three to four mp three a one",
        "Dr. and Mrs Lee, Jr., etc.": "doctor and missus lee junior et cetera",
        "R&B &amp; e.g. gen z": "r and b and for example gen z",
        "in St. Louis on Main St.": "in saint louis on main street",
        "Chapter XIV. Henry VIII": "chapter fourteen henry the eighth",
        "Louis XIV's Part Vol, Henry IIa": "louis xiv's part vol henry iia",
        "$.50 1¢ 2+3": "fifty cents one cent two plus three",
        "The Book I read, Part I.": "the book i read part one",
    },
    "de": {
        "1.000,5 und 25 %": "eintausend komma fünf und fünfundzwanzig prozent",
        "3,50 € um 10:30 Uhr": "drei euro fünfzig um zehn uhr dreißig",
        "der 3. Mai 1984": "der dritte mai neunzehnhundertvierundachtzig",
        "Es waren 3. Dr. A & B": "es waren drei doktor a und b",
    },
    "fr": {"1\u202f000 $, le 2e": "mille dollars le deuxième"},
    "es": {"3º 21": "tercero veintiuno"},
    "tr": {"%25 2": "yüzde yirmi beş iki"},
    "ru": {"3,5 и 21%": "три запятая пять и двадцать один процент"},
    "pl": {"3,5": "trzy przecinek pięć"},
    "zh": {"1984年 25": "一 九 八 四 年 二 十 五"},
    "ar": {"٣": "ثلاثة"},
}


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [(language, *pair) for language, pairs in READINGS.items() for pair in pairs.items()],
)
def test_how_it_is_read(language, text, words):
    assert " ".join(Normaliser(TextRules("lower", language=language))(text)) == words


@pytest.mark.slow
def test_every_language_leaves_no_digit():
    text = f"0 7 1984 -3,5 2.25 25% $3.50 10:30 123456789012345 {'9' * 40}%"
    for language in RbnfEngine.get_supported_languages():
        words = Normaliser(TextRules("lower", language=language))(text)
        assert len(words) > 40 and not any(map(str.isdecimal, "".join(words))), language


@pytest.mark.parametrize(
    ("typed", "code"), [("EN", "en"), ("pt-BR", "pt"), ("pt-pt", "pt_PT"), ("no", "no")]
)
def test_a_language_code_as_people_type_it(typed, code):
    assert load_config([], [f"text.language={typed}"]).text.language == code


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(ChainlabError, match=r"text.language: expected one of af, .* tr, .*'xx'"):
        load_config([], ["text.language=xx"])
