"""The files that words with times are written to, as other programs read them."""

from praatio import textgrid

from chainlab.transcripts.words import Word, as_ctm, as_textgrid


def test_a_ctm_row_keeps_its_columns_when_a_word_holds_a_space():
    words = [Word("$3 million", 1, 2.5, 0.9), Word("5\xa0km", 3, 4)]
    assert as_ctm("a", words, with_confidence=True).splitlines() == [
        "a 1 1.00 1.50 $3_million 0.90",
        "a 1 3.00 1.00 5_km 1.00",
    ]


def test_a_textgrid_tier_has_no_gaps_and_keeps_quotation_marks(tmp_path):
    words = [Word('5"', 0.5, 1), Word("B", 1, 1.5), Word("C", 2, 2.5)]
    (tmp_path / "a.TextGrid").write_text(text := as_textgrid({"words": words}, 3))

    grid = textgrid.openTextgrid(tmp_path / "a.TextGrid", includeEmptyIntervals=True)

    assert [tuple(entry) for entry in grid.getTier("words").entries] == [
        *((0, 0.5, ""), (0.5, 1, '5"'), (1, 1.5, "B")),
        *((1.5, 2, ""), (2, 2.5, "C"), (2.5, 3, "")),
    ]
    assert 'text = "5"""' in text  # praatio, unlike Praat, also takes a single one
