"""The graph as a bundle stores it."""

import numpy as np
import pytest

from chainlab import ChainlabError
from chainlab.bundle.manifest import Bundle
from chainlab.files.text import write_lines
from chainlab.kaldi.fst import ARC, Transducer, read_transducer, write_transducer
from chainlab.kaldi.transitions import Transitions
from chainlab.search.beam_search import BeamSearch
from chainlab.search.decoding_graph import OWN_GRAPH, STORED_GRAPH, DecodingGraph
from chainlab.search.graph import as_transducer, search_graph, with_arcs
from chainlab.search.token_passing import Beams

WORDS = ["<eps>", "één", "", "two"]
TRANSITIONS = Transitions(*[np.array([0, 1, 1, 2, 2], np.int32)] * 2, np.zeros(5), {})


def random_fst(generator, states=8, arcs=40, labels=5):
    """Many arcs are self-loops, of two costs. Epsilon arcs lead to higher states."""
    sources, own = generator.integers(states - 1, size=arcs), np.zeros(arcs, ARC)
    own["label"] = generator.integers(labels, size=arcs)
    own["output"] = generator.choice([0, 0, 1, 3], arcs)
    own["cost"] = generator.choice([-0.5, 2], arcs)
    anywhere = np.where(generator.random(arcs) < 0.5, sources, sources[::-1])
    own["target"] = np.where(own["label"], anywhere, generator.integers(sources + 1, states))
    return Transducer.of(0, generator.choice([1, np.inf], states).astype("f"), sources, own)


def content(fst):
    arcs = sorted(zip(fst.sources.tolist(), fst.arcs.tolist(), strict=True))
    return fst.start, fst.final_costs.tolist(), arcs


def load(folder):
    return DecodingGraph.load(Bundle(folder, {}), TRANSITIONS)


@pytest.mark.parametrize("seed", range(20))
def test_a_stored_graph_gives_back_the_fst_that_it_was_made_from(seed, tmp_path):
    fst = random_fst(np.random.default_rng(seed))
    (made := DecodingGraph.of(fst, WORDS, TRANSITIONS)).save(tmp_path)

    graph, words, hubs = load(tmp_path)
    write_transducer(tmp_path / "fst", as_transducer(graph))

    assert content(read_transducer(tmp_path / "fst")) == content(fst)
    assert (words, hubs) == (WORDS, made.hubs)


def test_labels_may_be_too_many_for_two_bytes():
    fst = random_fst(np.random.default_rng(0), labels=200_000)
    assert content(as_transducer(search_graph(fst, np.zeros(200_000, int)))) == content(fst)


def test_added_arcs_keep_their_states():
    fst = random_fst(np.random.default_rng(0))
    sources = np.array([9, 7, 8, 0, 8])
    added = np.array([(2, 1, 0, 0), (0, 0, 1, 8), (1, 0, 2, 8), (0, 3, 3, 9), (0, 0, 4, 9)], ARC)
    finals = np.append(fst.final_costs, [np.inf] * 2)
    whole = Transducer.of(0, finals, np.append(fst.sources, sources), np.append(fst.arcs, added))

    graph = with_arcs(search_graph(fst, TRANSITIONS.pdfs), sources, added)

    assert content(as_transducer(graph)) == content(whole)
    assert (graph.states["rank"] == search_graph(whole, TRANSITIONS.pdfs).states["rank"]).all()


def test_a_users_own_fst_takes_the_place_of_the_stored_graph(tmp_path):
    stored, own = (random_fst(np.random.default_rng(seed)) for seed in (0, 1))
    DecodingGraph.of(stored, WORDS, TRANSITIONS).save(tmp_path)
    write_transducer(tmp_path / OWN_GRAPH, own)
    write_lines(tmp_path / "lang/words.txt", ["<eps> 0", "one 1"])
    with pytest.raises(ChainlabError, match=r"HCLG.fst: has words that words.txt lacks"):
        load(tmp_path)

    write_lines(tmp_path / "graph/words.txt", ["c 3", "<eps> 0", "a 1"])
    graph, words, _ = load(tmp_path)

    assert (content(as_transducer(graph)), words) == (content(own), ["<eps>", "a", "", "c"])


def test_a_graph_of_another_transition_model_is_refused(tmp_path):
    other = Transitions(*[np.ones(7, np.int32)] * 3, {})
    DecodingGraph.of(random_fst(np.random.default_rng(0)), WORDS, other).save(tmp_path)
    with pytest.raises(ChainlabError, match=r"does not belong with 0.trans_mdl"):
        load(tmp_path)


def test_whatever_byte_is_changed_the_search_ends_or_names_the_damage(tmp_path):
    generator = np.random.default_rng(0)
    DecodingGraph.of(random_fst(generator), WORDS, TRANSITIONS).save(tmp_path)
    whole, scores = (tmp_path / STORED_GRAPH).read_bytes(), generator.normal(size=(6, 3))
    added, errors = (np.array([0]), np.array([(0, 0, 0, 8)], ARC)), set()
    for place in range(len(whole)):
        if whole[place] == ord(" "):  # the headers' padding
            continue
        changed = bytearray(whole)
        changed[place] = generator.choice([0, 1, 0x7F, 0xFF])
        (tmp_path / STORED_GRAPH).unlink()
        (tmp_path / STORED_GRAPH).write_bytes(changed)
        try:
            graph, words, _ = load(tmp_path)
            search = BeamSearch(graph, Beams(99, 9, 999))
            search.advance(scores)
            for arcs in (search.best_path(), search.lattice().best_path()):
                assert (arcs["output"] < len(words)).all()
            with_arcs(graph, *added)
            as_transducer(graph)
        except ChainlabError as error:
            errors.add(str(error).removeprefix(str(tmp_path)).split(";")[0])
        except ValueError as error:
            assert "cycle" in str(error)
    assert errors == {
        "/graph/HCLG.arrays: is damaged",
        "the model's decoding graph, in graph/, is damaged",
    }
