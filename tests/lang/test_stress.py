"""CMUdict's marks of stress, with models that have them and models that do not."""

import pytest

from chainlab.lang.lexicon import read_word_list
from chainlab.lang.stress import stressed_like


@pytest.mark.parametrize(
    ("phones", "expected"),
    [("K AA L D IY", "K AA L D IY"), ("K AA AA1 L D IY0", "K AA1 L D IY0")],
)
def test_marks_are_kept_only_for_a_model_that_has_them(tmp_path, phones, expected):
    (tmp_path / "words").write_text("KALDI  K AA1 L D IY0\n")
    (entry,) = read_word_list(tmp_path / "words", phones.split()).entries
    assert entry.phones == tuple(expected.split())


def test_vowels_beyond_those_of_the_model_are_unstressed():
    assert stressed_like(["K", "AE", "L", "D", "IY"], ["K", "AA1"]) == ("K", "AE1", "L", "D", "IY0")
