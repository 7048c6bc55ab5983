"""What a bundle stores of Kaldi's graph and lang directories, and what an export makes of it."""

import shutil

import numpy as np
import pytest

from chainlab import ChainlabError
from chainlab.bundle.graphs import import_graphs, write_graphs
from chainlab.bundle.lexicon import STORED_LEXICON, read_lexicon_of
from chainlab.bundle.manifest import Bundle
from chainlab.export.kaldi_files import write_graph, write_lang
from chainlab.kaldi.fst import read_transducer
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import GAP, count_ngrams


@pytest.fixture
def imported(tiny_run, tmp_path):
    (model := tmp_path / "model").mkdir()
    for name in ("tree", "0.trans_mdl"):
        shutil.copy(tiny_run / "exp/chain" / name, model)
    import_graphs(tiny_run / "exp/chain/graph", tiny_run / "data/lang_test", model)
    return Bundle(model, {})


def tables(folder):
    return {
        each.name: each.read_text() for each in [folder / "words.txt", *folder.glob("phones/*")]
    }


def arcs_of(path):
    fst = read_transducer(path)
    arcs = zip(fst.sources.tolist(), fst.arcs.tolist(), strict=True)
    return fst.start, fst.final_costs.tolist(), sorted(arcs)


def test_kaldis_files_come_back_as_they_were(imported, tiny_run, tmp_path):
    write_graph(imported, graph := tmp_path / "graph")
    write_lang(imported, lang := tmp_path / "lang")

    assert arcs_of(graph / "HCLG.fst") == arcs_of(tiny_run / "exp/chain/graph/HCLG.fst")
    assert tables(graph) == tables(lang) == tables(original := tiny_run / "data/lang_test")
    assert (lang / "L_disambig.fst").read_bytes() == (original / "L_disambig.fst").read_bytes()


def test_a_graph_is_compiled_without_kaldi_and_its_lexicon_fst_is_made_again(
    imported, tiny_run, tmp_path, monkeypatch
):
    lexicon, symbols = read_lexicon_of(imported), Symbols.read(imported.file("lang"))
    trie, _ = count_ngrams([np.array([GAP], np.int32)], len(symbols.by_number), order=1)
    is_word = np.isin(symbols.by_number, [*symbols.words, "</s>"])
    (imported.path / "graph/HCLG.fst").write_text("a user's own, for the old words")

    with monkeypatch.context() as patch:
        patch.delattr("subprocess.Popen")
        write_graphs(imported.path, lexicon, NgramModel(trie, [is_word / is_word.sum()]), print)

    write_graph(imported, graph := tmp_path / "graph")
    write_lang(imported, lang := tmp_path / "lang")
    outputs = read_transducer(graph / "HCLG.fst").arcs["output"]
    assert {*outputs.tolist()} == {0, *map(symbols.numbers.get, symbols.words)}
    assert tables(lang) == tables(original := tiny_run / "data/lang_test")
    assert arcs_of(lang / "L_disambig.fst") == arcs_of(original / "L_disambig.fst")


def test_a_lexicon_that_is_cut_short_is_named(imported):
    path = imported.file(STORED_LEXICON)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ChainlabError, match=r"lexicon.txt.gz: is damaged"):
        read_lexicon_of(imported)
