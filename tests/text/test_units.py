import unicodedata

import pytest

from chainlab.text.units import SPACE, TOKENISERS

JAMO, PINYIN = TOKENISERS["jamo"], TOKENISERS["pinyin"]


def test_every_hangul_syllable_survives_the_round_trip():
    syllables = [chr(code) for code in range(0xAC00, 0xD7A4)]
    units, inventory = JAMO.split(syllables), JAMO.inventory(())
    assert JAMO.join(units) == syllables and len(syllables) == 11172
    assert JAMO.join([unit for unit in units if unit != SPACE]) == ["".join(syllables)]
    assert len(inventory) == 1 + 19 + 21 + 27 + 1 + 4
    assert set(inventory) - set(units) == {"<blank>", *".,!?"}


def test_korean_keeps_four_marks_and_leaves_digits_to_be_noticed():
    typed = unicodedata.normalize("NFD", "“네,” (좋아요)! - 3번?").split()
    assert JAMO.join(JAMO.split(typed)) == ["네,", "좋아요!", "3번?"]


@pytest.mark.parametrize(
    ("words", "syllables"),
    [
        (["银行"], "yin2 hang2"),
        (["银", "行。"], "yin2 hang2"),
        (["行走", "的", "绿"], "xing2 zou3 de5 lv4"),
        (["lv4", "<UNK>", "SHI4"], "lv4 shi4"),
    ],
)
def test_pinyin(words, syllables):
    assert PINYIN.join(PINYIN.split(words)) == syllables.split()


def test_a_syllable_is_known_in_every_tone_and_shares_its_parts():
    assert PINYIN.inventory(["de5", "OK"])[1:] == ["de1", "de2", "de3", "de4", "de5"]
    assert set(PINYIN.parts("zhang1")) & set(PINYIN.parts("ang1")) == {"-ang", "a…", "…g", "1"}


def test_characters_leave_out_markers_and_stray_spaces():
    tokeniser = TOKENISERS["characters"]
    assert tokeniser.split(["A", "<UNK>", "BC"]) == ["A", SPACE, "B", "C"]
    assert tokeniser.join([SPACE, "A", SPACE, SPACE, "B", SPACE]) == ["A", "B"]
