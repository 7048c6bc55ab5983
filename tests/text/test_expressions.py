import pytest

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
        "Louis XIV's Part Vol, Henry IIa": "louis the fourteenth's part vol henry iia",
        "$.50 1¢ 2+3": "fifty cents one cent two plus three",
        "The Book I read, Part I.": "the book i read part one",
        "10-20%, 1939-45": "ten to twenty percent nineteen thirty nine to forty five",
        "$5-10 or $2-3m": "five to ten dollars or two to three million dollars",
        "9am-5pm, 3-2, F-16": "nine a m to five p m three two f sixteen",
        "5 - 3 = 2 × 1, x > 0": "five minus three equals two times one x greater than zero",
        "25 December, Jan 5-7": "the twenty fifth of december january fifth to seventh",
        "25/12/1999 3/4/1999": "december twenty fifth nineteen ninety nine "
        "three four nineteen ninety nine",
        "2/5, 2 1/2 kg, 24/7": "two fifths two and a half kilograms twenty four seven",
        "1 ft 10 lbs 20 m² 5m": "one foot ten pounds twenty square meters five m",
        "a 5-km run, 5'10\"": "a five kilometer run five foot ten",
        "1 000 000, 2 100 dollar bills": "one million two one hundred dollar bills",
        "555-0134, 500-1000": "five five five zero one three four five hundred to one thousand",
        "Call 911 or call 120 people": "call nine one one or call one hundred twenty people",
        "+44 20 7946 0958": "plus four four two zero seven nine four six zero nine five eight",
        "a_b@example.com, www.a.io/b": "a underscore b at example dot com "
        "w w w dot a dot io slash b",
        "up Mount St. Helens": "up mount saint helens",
        "at 5 Elm Dr. Ask Dr. Lee, 5th Ave": "at five elm drive ask doctor lee fifth avenue",
        "Type II, World War I was": "type two world war one was",
        "Elizabeth I and Charles V.": "elizabeth the first and charles the fifth",
        "I told Mary I was John V. Lee": "i told mary i was john v lee",
        "120/80, %um =a= @@": "one hundred twenty <UNK> eighty um a",
    },
    "de": {
        "am 25.12.1999, 1.5.1999": "am fünfundzwanzigsten dezember neunzehnhundertneunundneunzig "
        "erster mai neunzehnhundertneunundneunzig",
        "10.30 Uhr, 1 Uhr, 1,- €, 3-4 km": "zehn uhr dreißig ein uhr ein euro "
        "drei bis vier kilometer",
        "1.000,5 und 25 %": "eintausend komma fünf und fünfundzwanzig prozent",
        "3,50 € um 10:30 Uhr": "drei euro fünfzig um zehn uhr dreißig",
        "der 3. Mai 1984": "der dritte mai neunzehnhundertvierundachtzig",
        "Es waren 3. Dr. A & B": "es waren drei doktor a und b",
    },
    "fr": {"1\u202f000 $, le 2e": "mille dollars le deuxième"},
    "fr_BE": {"le 1/5/2000 à 21h05": "le premier mai deux mille à vingt et une heures cinq"},
    "es": {"3º 1ª 21, 21 €": "tercero primera veintiuno veintiún euros"},
    "nl": {"€ 5 miljoen": "vijf miljoen euro"},
    "sv": {"3 maj kl. 10.05, 5 kr": "tredje maj kl tio noll fem fem kronor"},
    "cs": {"3. května": "<UNK> května"},
    "lt": {"3,5 100000": "trys kablelis penki šimtas tūkstančių"},
    "lv": {"3,5": "trīs komats pieci"},
    "mt": {"3.5": "tlieta punt ħamsa"},
    "sl": {"3000": "tri tisoč"},
    "ja": {"0.5 ¥500 10:30": "零 点 五 五 百 円 十 時 三 十 分"},
    "tr": {"%25 2": "yüzde yirmi beş iki"},
    "ru": {
        "3,5 и 21%": "три запятая пять и двадцать один процент",
        "в 2020 году, $2": "в две тысячи двадцатом году два доллара",
    },
    "pl": {"3,5": "trzy przecinek pięć"},
    "zh": {
        "1984年 25": "一 九 八 四 年 二 十 五",
        "2008年 2008人": "二 零 零 八 年 两 千 零 八 人",
        "50% 是-5 ¥5": "百 分 之 五 十 是 负 五 五 元",
        "2个 第2个 2:05": "两 个 第 二 个 两 点 零 五 分",
    },
    "ar": {"٣": "ثلاثة"},
}


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [(language, *pair) for language, pairs in READINGS.items() for pair in pairs.items()],
)
def test_how_it_is_read(language, text, words):
    assert " ".join(Normaliser(TextRules("lower", language=language))(text)) == words


@pytest.mark.parametrize(
    ("typed", "code"), [("EN", "en"), ("pt-BR", "pt"), ("pt-pt", "pt_PT"), ("no", "no")]
)
def test_a_language_code_as_people_type_it(typed, code):
    assert load_config([], [f"text.language={typed}"]).text.language == code


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(ChainlabError, match=r"text.language: expected one of af, .* tr, .*'xx'"):
        load_config([], ["text.language=xx"])


def test_a_language_whose_numbers_are_wrong_is_left_to_older_rules():
    assert load_config([], ["text.language=lo", "text.rules=2"]).text.language == "lo"
    with pytest.raises(ChainlabError, match="numbers cannot be read in lo"):
        load_config([], ["text.language=lo", "text.rules=3"])
