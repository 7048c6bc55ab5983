from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules, case_of, guess_language

KNOWN = {"DON'T", "E-MAIL", "'EM", "[noise]", "A.", "[lip-smack]", "!SIL"}


def spoken(text, case="lower", known=(), **rules):
    return " ".join(Normaliser(TextRules(case, **rules), known)(text))


@pytest.mark.parametrize(
    ("case", "text", "words"),
    [
        (
            "upper",
            "“Don’t e-mail, (well-known) 'em!” — a. 'Hi'",
            "DON'T E-MAIL WELL KNOWN 'EM A HI",
        ),
        ("upper", "[noise] <cough>, R&B 42", "[noise] <UNK> R B 42"),
        ("lower", "[lip-smack] !SIL <no-speech> !Go", "[lip-smack] !SIL <UNK> go"),
        ("lower", "¿QUÉ tal? Ёлка… l'été", "qué tal ёлка l'été"),
        ("lower", "今日は、PC。 안녕 하세요 नमस्ते", "今 日 は pc 안녕 하세요 नमस्ते"),
        ("keep", "A. Smith, #1", "A. Smith 1"),
        ("lower", "Ann: </s> co\xadop [a b] İ", "ann s co op a b i\u0307"),
    ],
)
def test_the_first_rules_stay_as_they_were(case, text, words):
    assert spoken(text, case, KNOWN, version=1) == words


@pytest.mark.parametrize(
    ("case", "text", "words"),
    [
        ("upper", "“Don’t e-mail, well-known 'em!” — 'Hi'", "DON'T E-MAIL WELL KNOWN 'EM HI"),
        ("lower", "[lip-smack] !SIL <no-speech> !Go", "[lip-smack] !SIL <UNK> go"),
        ("lower", "¿QUE\u0301 tal? Ёлка… l'été 👍\ufe0f \u0301", "qué tal ёлка l'été"),
        ("lower", "今日は、ＰＣ。 안녕 하세요 नमस्ते", "今 日 は pc 안녕 하세요 नमस्ते"),
        ("lower", "Wasser\xadhahn ﬁn", "wasserhahn fin"),
        ("lower", "\u200fمی\u200cروم น้ำ\u200bเย็น", "می\u200cروم น้ำ เย็น"),
        ("lower", "İki kʼatsʼ", "iki kʼatsʼ"),
    ],
)
def test_tokens_become_words(case, text, words):
    assert spoken(text, case, KNOWN) == words


@pytest.mark.parametrize("version", [1, 2, 3])
def test_punctuation_can_be_kept(version):
    assert spoken("Mr. x-ray?", "upper", punctuation="keep", version=version) == "MR. X-RAY?"


@pytest.mark.parametrize("punctuation", ["remove", "keep"])
def test_a_word_is_spelled_as_in_the_lexicon(punctuation):
    known = ["tawe", "tawe:", "kʼatsʼi", "ma’lo", "(a)na", "ka[n]", "mp3", "dr", "ʔa"]
    text = "Tawe: " + " ".join(known) + " MA'LO"
    expected = " ".join(["tawe:", *known, "ma’lo"])
    assert spoken(text, known=known, punctuation=punctuation, language="en") == expected


def test_marks_around_a_word_of_the_lexicon_go():
    known = ["tawe", "tawe:", "a", "a.", "Haus", "geht"]
    assert spoken("“tawe:”, tawe; a. Geht Haus!", "keep", known) == "tawe: tawe a geht Haus"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<s> a </s> <eps> <i>b</i> {\\an8}c <font color='red'>d</font>", "a b c d"),
        ("a [background noise] b,[cough] {lip smack} <loud bang>", "a <UNK> b <UNK> <UNK> <UNK>"),
        ("(door slams) a ((not sure of it)) 【笑】（笑）", "<UNK> a <UNK> <UNK> <UNK>"),
        ("a (as we all know) b (the sound of a door)", "a as we all know b <UNK>"),
        ("a < b and c > d", "a b and c d"),
        ("SPEAKER_01: a. Speaker 2: b >> DR. LEE: c", "a b c"),
        ("(clears throat) (laughing nervously) (rires)", "<UNK> <UNK> <UNK>"),
        ("\x1b[1;31mwa\x1b[0mter \x1b[32mis\x1b(B\x1b[m [a]", "water is <UNK>"),
        ("He said: go", "he said go"),
        ("HE SAID: GO", "he said go"),
    ],
)
def test_nothing_spoken_comes_of_markup(text, words):
    assert spoken(text, known={"<s>", "</s>", "<eps>", "a"}) == words


@pytest.mark.parametrize(
    ("language", "forms", "word"),
    [
        (None, "ג׳ירפה ג'ירפה ג’ירפה", "ג'ירפה"),
        ("he", "ג׳ורג׳, ג'ורג'", "ג'ורג'"),
        (None, 'תנ״ך תנ"ך "תנ”ך" תנ\'\'ך', "תנ״ך"),
        ("he", "שָׁלוֹם שלום", "שלום"),
        ("ar", "كَتَبَ كتب", "كتب"),
        ("ru", "за\u0301мок замок", "замок"),
        ("ca", "col·legi coŀlegi col.legi COL•LEGI", "col·legi"),
        (None, "ինչո՞ւ ինչու", "ինչու"),
        ("fi", "EU:n eu:n,", "eu:n"),
        (None, "אַלע", "אַלע"),  # Yiddish is spelled with its points
    ],
)
def test_a_word_is_whole_and_the_same_however_its_marks_are_typed(language, forms, word):
    assert spoken(forms, language=language).split() == [word] * len(forms.split())


def test_the_lexicon_decides_which_marks_a_word_has():
    known = ['תנ"ך', "כָּתַב", "שלום", "סֵפֶר", "סַפָּר"]
    words = spoken("תנ״ך כתב שָׁלוֹם סַפָּר ספר", known=known, language="he")
    assert words.split() == [known[0], known[1], known[2], known[4], "ספר"]


def test_turkish_letter_case():
    assert spoken("İki iki Işık ışık", language="tr") == "iki iki ışık ışık"
    assert spoken("İki iki Işık ışık", "upper", language="tr") == "İKİ İKİ IŞIK IŞIK"


def test_each_word_keeps_its_span():
    text = "Speaker 1: “Dr. Well-Known” paid $3.50 [a cough] cafe\u0301."
    words = Normaliser(TextRules("lower", language="en")).with_spans(text)
    assert [(word, text[start:end]) for word, start, end in words] == [
        ("doctor", "Dr."),
        ("well", "Well"),
        ("known", "Known"),
        ("paid", "paid"),
        *((word, "$3.50") for word in ("three", "dollars", "fifty", "cents")),
        ("<UNK>", "[a cough]"),
        ("café", "cafe\u0301"),
    ]


PIECES = [*"0123 ..,:;$%&#-'’/()[]<>{}½İ\n\xad\u0301\u200b\u200c今٣²"]
PIECES += [
    "st",
    "St",
    " I",
    "V",
    "X",
    "Part ",
    "Henry ",
    "XIV",
    "May ",
    "pm",
    "Dr",
    "a",
    "No.",
    "000",
]


@pytest.mark.parametrize("language", [None, "en", "de"])
@pytest.mark.parametrize("punctuation", ["remove", "keep"])
def test_any_text_gives_clean_words_in_order(language, punctuation):
    normalise = Normaliser(TextRules("upper", punctuation, language), KNOWN)

    @settings(derandomize=True, deadline=None, max_examples=150, database=None)
    @given(st.lists(st.sampled_from(PIECES) | st.integers(0, 0xD7FF).map(chr)).map("".join))
    def check(text):
        words = normalise.with_spans(text)
        assert tuple(each.word for each in words) == normalise(text)
        assert all(word.split() == [word] and 0 <= a < b <= len(text) for word, a, b in words)
        assert [each.start for each in words] == sorted(each.start for each in words)
        if language and text.isascii():
            assert not any(map(str.isdecimal, "".join(normalise(text))))

    check()


def test_the_case_of_a_lexicon():
    lexicons = (["A", "B", "<unk>", "中"], ["a", "<UNK>"], ["Haus", "geht"])
    assert [case_of(words) for words in lexicons] == ["upper", "lower", "keep"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("THE CAT AND THE DOG THAT RAN", "en"),
        ("Işık çok güzel. Bu ışık söndü.", "tr"),
        ("Wir hören The Who und The Clash", None),
        ("זה לא הספר של דן", "he"),
        ("كان في البيت مع أبيه", "ar"),
        ("", None),
    ],
)
def test_the_language_is_guessed_only_where_it_is_plain(text, language):
    assert guess_language(Counter(text.split())) == language
