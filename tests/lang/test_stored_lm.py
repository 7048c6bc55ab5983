"""A model that is written as Kaldi's files, or packed, is read back as the same model."""

import numpy as np
import pytest

from chainlab.files.text import write_lines
from chainlab.kaldi.const_arpa import read_const_arpa
from chainlab.kaldi.fst import read_transducer
from chainlab.kaldi.pipes import run_kaldi
from chainlab.lang.lm.bundled import GRAPH_LM, import_language_models
from chainlab.lang.ngram.flat_grammar import read_grammar
from chainlab.lang.ngram.flat_trie import read_table, write_flat_trie
from chainlab.lang.ngram.listing import list_grammar, list_table, on_trie
from chainlab.lang.ngram.packing import pack_model, unpack_model
from chainlab.lang.ngram.pruning import history_frequencies
from chainlab.lang.ngram.table import NgramTable
from chainlab.lang.ngram.trie import count_ngrams
from lang.test_ngram import END, SIZE, START, after, estimate, pruned, sentences, text_of

NAMES = ["<eps>", "</s>", "<s>", *map(str, range(3, SIZE))]
HELD_OUT = text_of([*sentences(0, 40), *sentences(1, 40)])


def through_grammar(model, folder):
    write_lines(folder / "words", (f"{name} {n}" for n, name in enumerate([*NAMES, "#0"])))
    write_lines(folder / "arpa", model.arpa_lines(NAMES))
    flags = ("--disambig-symbol=#0", "--read-symbol-table=words")
    run_kaldi(["arpa2fst", *flags, "arpa", "G.fst"], cwd=folder)
    import_language_models(folder / "G.fst", None, folder)
    return list_grammar(read_grammar(folder / GRAPH_LM), START, END)


def through_const_arpa(model, folder):
    write_lines(folder / "arpa", model.arpa_lines(list(map(str, range(SIZE)))))
    flags = (f"--bos-symbol={START}", f"--eos-symbol={END}")
    run_kaldi(["arpa-to-const-arpa", *flags, "arpa", "G.carpa"], cwd=folder)
    write_flat_trie(folder / "lm", NgramTable.of_const_arpa(read_const_arpa(folder / "G.carpa")))
    return list_table(read_table(folder / "lm"))


@pytest.mark.parametrize("through", [through_grammar, through_const_arpa])
@pytest.mark.parametrize(("size", "order"), [(0, 2), (60, 2), (150, 4), (10**6, 3)])
def test_kaldis_files_give_the_same_probabilities_on_a_larger_trie(tmp_path, through, size, order):
    model = pruned(size, order)
    orders = through(model, tmp_path)

    texts = [*(each.as_text for each in orders), text_of(sentences(1, 30))]
    found = on_trie(orders, count_ngrams(texts, SIZE, 4)[0])

    np.testing.assert_allclose(found.score(HELD_OUT), model.score(HELD_OUT), rtol=0.002, atol=1e-30)


def test_a_grammar_that_does_not_back_off_is_refused(tmp_path):
    (tmp_path / "text").write_text("0 1 3 3\n1 2 4 4\n2\n")
    run_kaldi(["fstcompile", "text", "G.fst"], cwd=tmp_path)
    with pytest.raises(ValueError, match="do not back off"):
        list_grammar(read_transducer(tmp_path / "G.fst"), START, END)


def test_a_packed_model_is_nearly_the_same_and_sums_to_one(tmp_path):
    pack_model(tmp_path / "lm.npz", model := pruned(500))
    found = unpack_model(tmp_path / "lm.npz")

    np.testing.assert_equal(found.trie.levels, model.trie.levels)
    assert found.perplexity(HELD_OUT) == pytest.approx(model.perplexity(HELD_OUT), rel=0.05)
    for sentence in sentences(0, 10):
        assert after(found, [START, *sentence]).sum() == pytest.approx(1)


def test_a_model_knows_how_often_its_words_were_counted():
    (model,), (counts,) = estimate(2, sentences(0, 2000))
    words = history_frequencies(model, START, END)[0]
    assert np.abs(words / words.sum() - counts[0] / counts[0].sum()).sum() < 0.05
