"""The search and the rescoring, against Kaldi's programs on the same scores."""

import itertools
import shutil

import numpy as np
import pytest
import soundfile

from chainlab import ChainlabError
from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.opening import open_bundle
from chainlab.kaldi.archive import write_matrix
from chainlab.kaldi.fst import ARC, Transducer, read_transducer
from chainlab.kaldi.pipes import run_kaldi
from chainlab.kaldi.tables import read_symbols
from chainlab.kaldi.transitions import Transitions
from chainlab.lang.lm.bundled import GRAPH_LM, RESCORING_LM, import_language_models
from chainlab.search import beam_search
from chainlab.search.beam_search import BeamSearch
from chainlab.search.graph import search_graph
from chainlab.search.lattice import LATTICE_ARC, Lattice
from chainlab.search.rescoring import Rescorer
from chainlab.search.token_passing import Beams
from chainlab.search.word_spans import BestPath, by_lexicon, by_position
from speech import learnt


def random_fst(generator, states=5):
    """Its epsilon arcs lead to lower states, so that they form no cycle."""
    arcs, bounds = [], [0]
    for state in range(states):
        for _ in range(generator.integers(1, 4)):
            label = generator.integers(0 if state else 1, 3)
            target = generator.integers(states if label else state)
            arcs.append((label, generator.integers(3), generator.normal(), target))
        bounds.append(len(arcs))
    finals = np.where(generator.random(states) < 0.6, generator.random(states), np.inf)
    return Transducer(states - 1, finals.astype(np.float32), np.array(bounds), np.array(arcs, ARC))


def all_paths(fst, scores, state, cost=0.0, words=()):
    if not len(scores) and np.isfinite(fst.final_costs[state]):
        yield cost + fst.final_costs[state], words
    for label, word, step, target in fst.arcs[fst.bounds[state] : fst.bounds[state + 1]].tolist():
        said = (*words, word) if word else words
        if not label:
            yield from all_paths(fst, scores, target, cost + step, said)
        elif len(scores):
            yield from all_paths(fst, scores[1:], target, cost + step - scores[0, label - 1], said)


def words_of(arcs):
    return tuple(arcs["output"][arcs["output"] > 0].tolist())


def test_a_wide_search_agrees_with_a_list_of_all_paths(monkeypatch):
    """With so little room that it has to prune and grow."""
    monkeypatch.setattr(beam_search, "_FIRST_TOKENS", 2)
    monkeypatch.setattr(beam_search, "_FIRST_WIDTH", 1)
    checked = 0
    for generator in map(np.random.default_rng, range(60)):
        fst, scores = random_fst(generator), generator.normal(size=(4, 2))
        if not (paths := list(all_paths(fst, scores, fst.start))):
            continue
        search = BeamSearch(search_graph(fst, np.array([0, 0, 1])), Beams(99, 99, 999))
        for piece in np.split(scores, [1, 1, 3]):
            search.advance(piece)

        best = {words for cost, words in paths if cost < min(paths)[0] + 1e-4}
        assert words_of(search.best_path(complete=True)) in best
        lattice = search.lattice()
        assert words_of(lattice.best_path()) in best
        weights = np.exp([-cost for cost, _ in paths])
        expected = np.average([words.count(1) for _, words in paths], weights=weights)
        found = lattice.posteriors()[lattice.arcs["output"] == 1].sum()
        assert found == pytest.approx(expected, abs=1e-4)
        checked += 1
    assert checked > 30


def test_a_graph_with_a_cycle_of_epsilons_is_refused():
    fst = Transducer(0, np.zeros(1, np.float32), np.arange(2), np.array([(0, 0, 1, 0)], ARC))
    with pytest.raises(ValueError, match="cycle of epsilon"):
        search_graph(fst, np.zeros(1, int))


def test_scores_that_are_not_finite_are_refused():
    graph = search_graph(random_fst(np.random.default_rng(0)), np.array([0, 0, 1]))
    with pytest.raises(ChainlabError, match="not finite"):
        BeamSearch(graph, Beams(9, 9, 999)).advance(np.full((1, 2), np.nan))


@pytest.fixture
def rescoring(bundle, tiny_run, tmp_path):
    """Ours and Kaldi's, with a random trigram of the bundle's words in a file that Kaldi wrote."""
    generator, symbols = np.random.default_rng(0), read_symbols(bundle / "lang/words.txt")
    start, end = symbols["<s>"], symbols["</s>"]
    words = list(range(1, symbols["#0"]))
    pairs = [p for p in itertools.product([start, *words[:20]], words) if generator.random() < 0.5]
    triples = [(*pair, last) for pair in pairs for last in generator.permutation(words[:20])[:5]]
    sections = [[(word,) for word in (*words, start, end)], pairs, triples]
    lines = ["\\data\\", *(f"ngram {n}={len(each)}" for n, each in enumerate(sections, 1))]
    histories = {ngram[:-1] for ngram in pairs + triples}
    for order, section in enumerate(sections, 1):
        lines += ["", f"\\{order}-grams:"]
        for ngram in section:
            log, back_off = generator.uniform((-3, -1), 0)
            lines.append(" ".join(map(str, (log, *ngram, *[back_off] * (ngram in histories)))))
    (tmp_path / "arpa").write_text("\n".join([*lines, "", "\\end\\", ""]))
    edges = (f"--bos-symbol={start}", f"--eos-symbol={end}")
    run_kaldi(["arpa-to-const-arpa", *edges, "arpa", "carpa"], cwd=tmp_path)
    shutil.copy(tiny_run / "data/lang_test/G.fst", tmp_path)
    import_language_models(tmp_path / "G.fst", tmp_path / "carpa", tmp_path)
    command = ["lattice-lmrescore-pruned", "--add-const-arpa", "G.fst", "carpa", "ark:-", "ark:-"]
    return Rescorer(tmp_path / GRAPH_LM, tmp_path / RESCORING_LM), command


def kaldis_best(folder, *commands):
    """The words and the cost of each lattice's best path."""
    tables = ("ark:/dev/null", "ark,t:words", "ark,t:graph", "ark,t:acoustic")
    best = (["lattice-1best", "ark:-", "ark:-"], ["nbest-to-linear", "ark:-", *tables])
    run_kaldi(*commands, *best, cwd=folder)
    said, *costs = (
        [line.split()[1:] for line in (folder / name).read_text().splitlines()]
        for name in ("words", "graph", "acoustic")
    )
    return [tuple(map(int, words)) for words in said], np.array(costs, float).sum(0)[:, 0]


def test_rescoring_changes_a_sentences_cost_as_kaldi_does(rescoring, tmp_path):
    (rescore, command), generator = rescoring, np.random.default_rng(0)
    sentences = [generator.integers(2, 30, generator.integers(1, 9)) for _ in range(100)]
    ours, text = [], ""
    for key, words in enumerate(sentences):
        arcs = np.array([(n, n + 1, 2, word, 0, 0) for n, word in enumerate(words)], LATTICE_ARC)
        finals = np.array([*[np.inf] * len(words), 0], np.float32)
        lattice = Lattice(np.arange(len(finals), dtype=np.int32), finals, arcs)
        ours.append(rescore(lattice, 99).remaining_costs()[0][0])
        rows = (f"{n} {n + 1} {word} 0,0,2\n" for n, word in enumerate(words))
        text += f"{key}\n{''.join(rows)}{len(words)}\n\n"
    (tmp_path / "lattices").write_text(text)

    _, theirs = kaldis_best(tmp_path, ["lattice-copy", "ark:lattices", "ark:-"], command)

    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_best_paths_and_their_costs_are_kaldis(bundle, tiny_run, rescoring, tmp_path):
    """On real speech, with noise in the scores so that the LM has something to decide."""
    acoustics, generator = Acoustics(open_bundle(bundle), "cpu"), np.random.default_rng(0)
    clean = [acoustics.scores(soundfile.read(u.audio)[0]) for u in learnt(tiny_run)[:25]]
    scores = [(0.4 * each + generator.normal(size=each.shape)).astype("f") for each in clean]
    (tmp_path / "model").symlink_to(bundle)
    fst = shutil.copy(tiny_run / "exp/chain/graph/HCLG.fst", tmp_path / "HCLG.fst")
    with (tmp_path / "scores").open("wb") as archive:
        for key, matrix in enumerate(scores):
            write_matrix(archive, str(key), matrix)
    options = ("--acoustic-scale=1", "--beam=20", "--lattice-beam=6", "model/0.trans_mdl")
    decode = ["latgen-faster-mapped", *options, "HCLG.fst", "ark:scores", "ark:-"]
    theirs = (*kaldis_best(tmp_path, decode), *kaldis_best(tmp_path, decode, rescoring[1]))

    pdfs = Transitions.read(bundle / "0.trans_mdl").pdfs
    graph = search_graph(read_transducer(fst), pdfs)
    changed = 0
    for matrix, words, cost, new_words, new_cost in zip(scores, *theirs, strict=True):
        search = BeamSearch(graph, Beams(20, 6, 7000))
        search.advance(matrix)
        arcs, lattice = search.best_path(complete=True), search.lattice()
        acoustic = matrix[np.arange(len(matrix)), pdfs[arcs["label"][arcs["label"] > 0]]].sum()
        ending = lattice.final_costs[lattice.best_path()["target"][-1]]
        ours = arcs["cost"].sum() + ending - acoustic
        assert (words_of(lattice.best_path()), ours) == (words, pytest.approx(cost, abs=0.01))

        rescored = rescoring[0](lattice, 50)
        ours += rescored.remaining_costs()[0][0] - lattice.remaining_costs()[0][0]
        if words_of(rescored.best_path()) == new_words:
            assert ours == pytest.approx(new_cost, abs=0.01)
            changed += new_words != words
        else:
            assert ours < new_cost  # Kaldi prunes more
    assert changed


def test_words_are_found_among_the_phones_of_a_path_that_stops_early():
    path = BestPath([1, 2, 3, 1, 4, 2], list(range(7)), [7, 8, 9], [0, 0, 0])
    places = {1: "nonword", 2: "begin", 3: "end", 4: "singleton"}
    lexicon = {0: [(1,)], 7: [(2,), (2, 3)], 8: [(4,)], 9: [(2, 3)]}
    expected = [range(1, 3), range(4, 5), range(5, 6)]
    assert by_position(places, path) == by_lexicon(lexicon, path) == expected
