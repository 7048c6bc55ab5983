"""The graph compiler, against Kaldi's `compile-graph` on random lexicons and language models."""

import numpy as np
import pytest

from chainlab.bundle.manifest import Bundle
from chainlab.files.text import write_lines
from chainlab.kaldi.fst import read_transducer, write_transducer
from chainlab.kaldi.pipes import run_kaldi
from chainlab.kaldi.tables import write_symbols
from chainlab.kaldi.transitions import Transitions
from chainlab.lang.directory import word_symbols
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lexicon_fst import disambiguate, lexicon_fst
from chainlab.lang.ngram.grammar import grammar_fst
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import GAP, count_ngrams, sums
from chainlab.lang.subwords import as_units
from chainlab.search.beam_search import BeamSearch
from chainlab.search.compiler import compile_graph
from chainlab.search.graph import search_graph
from chainlab.search.hubs import find_hubs
from chainlab.search.phone_graph import Hmms
from chainlab.search.token_passing import Beams

PHONES = ["sil", *"abcde"]
TOPOLOGY = """<Topology> <TopologyEntry> <ForPhones> 1 2 3 4 5 6 </ForPhones>
<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 0.3 <Transition> 1 0.7 </State>
<State> 1 </State> </TopologyEntry> </Topology>"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A tree in which the phones b and c share their pdfs."""
    folder = tmp_path_factory.mktemp("biphones")
    write_lines(folder / "topo", [TOPOLOGY])
    write_lines(folder / "sets", [1, 2, "3 4", 5, 6])
    write_lines(folder / "lang/phones/optional_silence.int", [1])
    run_kaldi(["gmm-init-biphone", "--shared-phones=sets", "topo", "1", "mdl", "tree"], cwd=folder)
    run_kaldi(["copy-transition-model", "mdl", "0.trans_mdl"], cwd=folder)
    return folder


def random_lexicon(generator):
    """With so few phones that it has homophones, and words that start others."""
    entries = {
        Pronunciation(f"w{word}", tuple(generator.choice(PHONES[1:], generator.integers(1, 6))))
        for word in generator.integers(30, size=50)
    }
    return sorted(entries)


def random_ngrams(generator, symbols, order):
    start, end, words = len(symbols) - 2, len(symbols) - 1, np.arange(1, len(symbols) - 3)
    lines = [[start, *generator.choice(words, generator.integers(6)), end, GAP] for _ in range(40)]
    trie, _ = count_ngrams([np.concatenate(lines, dtype=np.int32)], len(symbols), order)
    probabilities = []
    for level in trie.levels:
        shares = generator.random(len(level.words)) * np.isin(level.words, [*words, end])
        totals = sums(level.histories, shares, 0) + bool(probabilities) * generator.random()
        probabilities.append(shares / totals[level.histories])
    return NgramModel(trie, probabilities)


def kaldis_graph(folder, lexicon, ngrams, symbols):
    marked, last = disambiguate(lexicon)
    marks = [f"#{number}" for number in range(last + 2)]
    phones = write_symbols(folder / "phones.txt", ["<eps>", *PHONES, *marks])
    words = write_symbols(folder / "words.txt", symbols)
    write_lines(folder / "marks", map(phones.get, marks))
    write_transducer(folder / "L.fst", lexicon_fst(marked, phones, words, "sil", 0.5, marks[-1]))
    write_lines(folder / "arpa", ngrams.arpa_lines(symbols))
    options = ["--disambig-symbol=#0", "--read-symbol-table=words.txt"]
    run_kaldi(["arpa2fst", *options, "arpa", "G.fst"], cwd=folder)
    return compiled_by_kaldi(folder, "G.fst")


def compiled_by_kaldi(folder, grammar):
    options = ["--read-disambig-syms=marks", "--self-loop-scale=1"]
    inputs = ["tree", "0.trans_mdl", "L.fst", grammar]
    run_kaldi(["compile-graph", *options, *inputs, "HCLG.fst"], cwd=folder)
    return read_transducer(folder / "HCLG.fst")


def best(graph, scores):
    search = BeamSearch(graph, Beams(999, 0.001, 10**6))
    search.advance(scores)
    lattice = search.lattice()
    arcs = lattice.best_path()
    ids, words = (arcs[field][arcs[field] > 0].tolist() for field in ("label", "output"))
    cost = search.best_path(complete=True)["cost"].sum() + lattice.final_costs[arcs["target"][-1]]
    return ids, words, cost


@pytest.mark.parametrize("seed", range(8))
def test_best_paths_and_their_costs_are_those_of_kaldis_graph(model, seed):
    generator, hmms = np.random.default_rng(seed), Hmms.of(Bundle(model, {}))
    symbols = word_symbols(lexicon := random_lexicon(generator))
    ngrams = random_ngrams(generator, symbols, order=seed % 4 + 1)
    grammar = grammar_fst(ngrams, *map(symbols.index, ("<s>", "</s>", "#0")))
    numbered = [(symbols.index(w), tuple(PHONES.index(p) + 1 for p in way)) for w, way in lexicon]
    write_transducer(model / "our_G.fst", grammar)

    ours = compile_graph(grammar, numbered, hmms)

    theirs = kaldis_graph(model, lexicon, ngrams, symbols)
    fsts = (ours, theirs, compiled_by_kaldi(model, "our_G.fst"))
    graphs = [search_graph(fst, hmms.transitions.pdfs) for fst in fsts]
    for frames in generator.integers(1, 30, 20):
        scores = generator.normal(scale=4, size=(frames, graphs[0].num_pdfs))
        (ids, words, cost), *others = (best(graph, scores) for graph in graphs)
        assert others == [(ids, words, pytest.approx(cost, abs=0.02))] * 2
    last_phones = {way[-1] for _, way in numbered}
    assert find_hubs(ours, hmms.transitions).keys() >= {0, hmms.pause, *last_phones}


@pytest.mark.parametrize("seed", range(4))
def test_subword_units_join_as_in_kaldis_graph(model, seed):
    generator, hmms = np.random.default_rng(seed), Hmms.of(Bundle(model, {}))
    places = {2: "begin", 3: "internal", 4: "internal", 5: "end", 6: "singleton"}
    lexicon = [Pronunciation("w", ("e",)), Pronunciation("v@@", ("a",))]
    for number in range(5):
        inner = tuple(generator.choice(["b", "c"], generator.integers(1, 3)))
        ways = [("a", *inner), inner, (*inner, "d"), ("a", *inner, "d")]
        lexicon += map(Pronunciation, [*as_units([f"u{number}"] * 3), f"w{number}"], ways)
    symbols = word_symbols(lexicon := sorted(lexicon))
    ngrams = random_ngrams(generator, symbols, order=seed + 1)
    grammar = grammar_fst(ngrams, *map(symbols.index, ("<s>", "</s>", "#0")))
    numbered = [(symbols.index(w), tuple(PHONES.index(p) + 1 for p in way)) for w, way in lexicon]

    ours = compile_graph(grammar, numbered, hmms, places)

    fsts = (ours, kaldis_graph(model, lexicon, ngrams, symbols))
    graphs = [search_graph(fst, hmms.transitions.pdfs) for fst in fsts]
    for frames in generator.integers(1, 30, 20):
        scores = generator.normal(scale=4, size=(frames, graphs[0].num_pdfs))
        (ids, units, cost), theirs = (best(graph, scores) for graph in graphs)
        assert theirs == (ids, units, pytest.approx(cost, abs=0.02))
    assert not find_hubs(ours, hmms.transitions).keys() & {2, 3, 4}


def test_a_binary_transition_model_reads_as_its_text_does(model):
    run_kaldi(["copy-transition-model", "--binary=false", "0.trans_mdl", "text"], cwd=model)
    binary, text = (Transitions.read(model / name) for name in ("0.trans_mdl", "text"))
    assert binary.first_frames == text.first_frames
    np.testing.assert_allclose(binary.costs, text.costs, atol=1e-6)
