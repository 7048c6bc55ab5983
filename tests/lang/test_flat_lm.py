"""Mapped language models give the costs of those that were stored, and an error if damaged."""

from contextlib import suppress

import numpy as np
import pytest

from chainlab.errors import InputError
from chainlab.files.arrays import map_arrays, write_arrays
from chainlab.kaldi.const_arpa import read_const_arpa
from chainlab.lang.ngram.const_arpa import write_const_arpa
from chainlab.lang.ngram.flat_trie import read_table, write_flat_trie
from chainlab.lang.ngram.quantised import QuantisedColumn
from chainlab.lang.ngram.table import NgramTable
from chainlab.search.lm_lookup import NgramLm
from lang.test_ngram import END, SIZE, START, pruned, sentences, text_of

HELD_OUT = [*sentences(0, 40), *sentences(1, 40)]


def stored(folder, table):
    write_flat_trie(folder / "lm", table)
    return NgramLm(folder / "lm")


@pytest.mark.parametrize(("size", "order"), [(0, 2), (60, 2), (150, 4), (10**6, 6)])
def test_each_word_costs_what_it_did_after_any_history(tmp_path, size, order):
    model = pruned(size, order)
    lm = stored(tmp_path, NgramTable.of_model(model, START, END))
    for words in HELD_OUT:
        expected = -np.log(model.score(text_of([words]))[1:-1])
        np.testing.assert_allclose(lm.costs([*words, END], [START]), expected, atol=1e-3)
        assert lm.costs([END], [START, *words]) == pytest.approx(expected[-1:], abs=1e-3)


@pytest.mark.parametrize("unknown", [-1, 3])
def test_a_word_that_the_model_lacks_is_its_unknown_word_in_either_format(tmp_path, unknown):
    table = NgramTable.of_model(pruned(0), START, END)._replace(unknown=unknown)
    table.orders[0].costs[7] = np.inf
    write_const_arpa(tmp_path / "carpa", table)
    lm = stored(tmp_path, NgramTable.of_const_arpa(read_const_arpa(tmp_path / "carpa")))
    expected = table.orders[0].costs[3] if unknown > 0 else np.inf
    assert lm.costs([7, SIZE, -5]) == pytest.approx([expected] * 3, abs=1e-3)


@pytest.mark.parametrize(
    ("keys", "size", "error"), [(9, 4, 3e-4), (2**17, 4, 1e-3), (2**20, 4, 0.01), (2**31, 8, 1e-3)]
)
def test_a_column_keeps_its_keys_and_rounds_its_costs_up(keys, size, error):
    generator = np.random.default_rng(0)
    words = generator.integers(keys, size=100_000)
    costs = np.append(generator.uniform(-2, 20, len(words) - 3), [0, 228, np.inf]).astype("f")
    column = QuantisedColumn.pack(words, costs, 12, np.ceil)
    np.testing.assert_array_equal(column.keys, words)
    np.testing.assert_allclose(column.costs, costs, atol=error)
    assert column.entries.itemsize == size and (column.costs >= costs - 1e-5).all()


@pytest.mark.parametrize("array", [3, 5], ids=["children", "blocks"])
def test_an_index_that_leads_outside_is_named(tmp_path, array):
    stored(tmp_path, NgramTable.of_model(pruned(500), START, END))
    arrays = map_arrays(tmp_path / "lm")
    arrays[array] = np.full_like(arrays[array], np.iinfo(arrays[array].dtype).max)
    write_arrays(tmp_path / "lm", arrays)
    with pytest.raises(InputError, match="lm: is damaged"):
        NgramLm(tmp_path / "lm").costs([3, 4, 5])
    with pytest.raises(InputError, match="lm: is damaged"):
        read_table(tmp_path / "lm")


def test_random_damage_gives_costs_or_a_message(tmp_path):
    stored(tmp_path, NgramTable.of_model(pruned(300), START, END))
    whole, generator = np.fromfile(tmp_path / "lm", "u1"), np.random.default_rng(0)
    text, survived = text_of(HELD_OUT), 0
    for trial in range(200):
        content = whole.copy()
        content[generator.integers(len(whole), size=4)] = generator.integers(256, size=4)
        content.tofile(path := tmp_path / str(trial))
        with suppress(InputError):
            read_table(path)
        with suppress(InputError):
            survived += len(NgramLm(path).costs(text)) == len(text)
    assert 0 < survived < 200
