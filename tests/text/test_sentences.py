import random
import textwrap

import pytest

from chainlab.text.sentences import read_sentences

SENTENCES = [
    "The ferry left before dawn, with Mr. Hale and his two dogs on the upper deck.",
    "“Is it far?” asked the girl.",
    "Nobody could tell her, not even Capt. J. Orr, who had sailed at 5 p.m. on Sunday.",
    "“It cost $3.50 to cross!”",
    "So said I.",
    "By noon they had all grown used to the noise of the engine and the smell of the tar.",
]
LICENCE = ["You may copy it or give it away under the terms of the licence.", ""] * 100


def paragraphs(seed, count=40):
    rng = random.Random(seed)
    return [rng.choices(SENTENCES, k=rng.randint(2, 6)) for _ in range(count)]


def published(text, width, gap):
    lines = []
    for number, paragraph in enumerate(text):
        if number % 10 == 0:
            lines += [f"CHAPTER {number}.", *gap, "THE CROSSING", *gap]
        lines += [*textwrap.wrap(" ".join(paragraph), width), *gap]
    return lines


@pytest.mark.parametrize("gap", [[], [""]], ids=["no blank lines", "blank lines"])
@pytest.mark.parametrize("width", [60, 72, 100, 10**6])
def test_the_layout_of_a_book_changes_nothing(width, gap):
    text = paragraphs(width, 600)
    expected = [sentence for paragraph in text for sentence in paragraph]
    assert list(read_sentences(published(text, width, gap), "en")) == expected


def test_gutenbergs_licences_are_dropped_from_books_in_one_file():
    lines, expected = [], []
    for seed in range(2):
        lines += ["The Project Gutenberg eBook of The Ferry", *LICENCE[:6]]
        lines += ["*** START OF THE PROJECT GUTENBERG EBOOK THE FERRY ***", ""]
        lines += ["Copyright © 1901. All rights reserved.", ""]
        lines += published(paragraphs(seed), 70, [""])
        lines += ["*** END OF THE PROJECT GUTENBERG EBOOK THE FERRY ***", *LICENCE]
        expected += [sentence for paragraph in paragraphs(seed) for sentence in paragraph]
    assert list(read_sentences(lines, "en")) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["turn on the light in the kitchen on the second floor of the house"] * 30,
        ["STOP", "go left", "chapter 3", "911", "Play it again."],
        ["Call Dr. Lee", "Find St. John Street", "Call Mrs. Orr at home", "Page 4"],
        ["Yes.\tTurn it on", "No.\tLeave it", "Open the door", "Close the door"],
    ],
    ids=["long", "like headings", "abbreviations", "replies"],
)
def test_no_line_of_a_list_is_joined_or_dropped(lines):
    assert list(read_sentences(lines, "en")) == "\t".join(lines).split("\t")


@pytest.mark.parametrize(
    "sentences",
    [
        ["今天下雨。", "你去吗？", "我不去！"],
        ["वह घर गया।", "तुम कहाँ हो?"],
        ["هل أنت هنا؟", "نعم أنا هنا."],
        ["Пришёл А. С. Иванов.", "Где он?"],
        ["it was late.", "we went home."],
    ],
)
def test_other_scripts_and_text_without_capitals(sentences):
    space = "" if sentences[0].endswith("。") else " "
    assert list(read_sentences([space.join(sentences)])) == sentences


def test_a_word_that_is_broken_at_the_end_of_a_line():
    text = """It was something new to all of us. We had seen some-
        thing like it in town. That was at the house of a well-
        known painter of ships. He had kept it under a tar\xad
        paulin."""
    assert list(read_sentences(text.splitlines()))[1:] == [
        "We had seen something like it in town.",
        "That was at the house of a well-known painter of ships.",
        "He had kept it under a tarpaulin.",
    ]
