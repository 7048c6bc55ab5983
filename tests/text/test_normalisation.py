import pytest

from chainlab.text.normalisation import Normaliser, case_of

KNOWN = {"DON'T", "E-MAIL", "'EM", "[noise]", "A.", "[lip-smack]", "!SIL"}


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
    ],
)
def test_the_documented_rule(case, text, words):
    assert " ".join(Normaliser(case, True, KNOWN)(text.split())) == words


def test_punctuation_can_be_kept():
    assert Normaliser("upper", False)(["Mr.", "x-ray?"]) == ("MR.", "X-RAY?")


def test_the_case_of_a_lexicon():
    lexicons = (["A", "B", "<unk>", "中"], ["a", "<UNK>"], ["Haus", "geht"])
    assert [case_of(words) for words in lexicons] == ["upper", "lower", "keep"]
