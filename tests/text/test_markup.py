import pytest

from chainlab.text.normalisation import Normaliser
from chainlab.text.omissions import describe_omissions
from chainlab.text.rules import TextRules


def within(*texts, language="en"):
    return Normaliser(TextRules("lower", language=language)).within(texts)


def spoken(*texts):
    return [" ".join(words) for words in map(within(*texts), texts)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Achtung: der Zug", "achtung der zug"),
        ("First: wash. Second: rinse.", "first wash second rinse"),
        ("In 1984: a year", "in nineteen eighty four a year"),
        ("It is (of course) late", "it is of course late"),
        ("(what a sight) (I love music) (no noise)", "what a sight i love music no noise"),
    ],
)
def test_words_before_a_colon_or_in_round_brackets_stay(text, words):
    assert spoken(text, text, "Hello.")[0] == words


def test_what_recurs_is_dropped():
    texts = ["Ann: Hi (zisch).", "DR. LEE: Ask Mr. Ann: why?", "ANN: (Zisch) So. Dr. Lee: Rule: no"]
    assert spoken(*texts) == ["hi <UNK>", "ask mister ann why", "<UNK> so rule no"]


def test_a_heading_that_is_read_out_may_recur():
    assert spoken("Warning: hot", "Warning: wet") == ["warning hot", "warning wet"]


def test_chance_repeats_in_a_long_text_are_no_evidence():
    filler = [f"It is of course line {n}." for n in range(200)]
    texts = [f"{word} (of course) (zisch) go" for word in "abc"] + ["Ann: a", "Ann: b"]
    assert spoken(*texts, *filler)[2:4] == ["c of course <UNK> go", "ann a"]


def test_all_that_is_left_out_is_listed():
    texts = ["Ann: <i>ja</i> [Husten] 1/2", "Ann: nein (lacht) (lacht), 3 %", "Bob: ja"]
    normalise = within(*texts, language="de")
    assert describe_omissions(each for text in texts for each in normalise.omissions(text)) == [
        "dropped as speaker labels: 'Ann:' (2)",
        "dropped as notes: '[Husten]' (1), '(lacht)' (2)",
        "no reading is known, so write out what was said: '1/2' (1)",
    ]
