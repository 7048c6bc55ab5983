"""The files that words with times are written to, as other programs read them."""

import pytest
import srt
from praatio import textgrid

from chainlab.transcripts.words import Word, as_srt, as_textgrid


@pytest.mark.parametrize(
    ("words", "sizes"),
    [
        ([Word("A", 0, 1), Word("B", 1.6, 2), Word("C", 2.8, 3)], [2, 1]),
        ([Word("A", second, second + 1) for second in range(8)], [6, 2]),
        ([Word("A" * size, 0, 0) for size in (20, 21, 20, 22)], [2, 1, 1]),
        ([], []),
    ],
    ids=["after a pause of 0.7 s", "after 6 s", "after 42 characters", "no words"],
)
def test_where_a_subtitle_ends(words, sizes):
    assert [len(cue.content.split()) for cue in srt.parse(as_srt(words))] == sizes


def test_a_subtitle_after_hours():
    words = [Word("A", 7384.05, 7385), Word("B", 7385, 7386.5)]
    assert as_srt(words) == "1\n02:03:04,050 --> 02:03:06,500\nA B\n\n"


def test_a_textgrid_tier_has_no_gaps_and_keeps_quotation_marks(tmp_path):
    words = [Word('5"', 0.5, 1), Word("B", 1, 1.5), Word("C", 2, 2.5)]
    (tmp_path / "a.TextGrid").write_text(text := as_textgrid({"words": words}, 3))

    grid = textgrid.openTextgrid(tmp_path / "a.TextGrid", includeEmptyIntervals=True)

    assert [tuple(entry) for entry in grid.getTier("words").entries] == [
        *((0, 0.5, ""), (0.5, 1, '5"'), (1, 1.5, "B")),
        *((1.5, 2, ""), (2, 2.5, "C"), (2.5, 3, "")),
    ]
    assert 'text = "5"""' in text  # praatio, unlike Praat, also takes a single one
