"""The garbage model's loop of phones, against a search of the same graph."""

import sys

import numpy as np
import pytest

from chainlab.alignment.phone_loop import PhoneLoop
from chainlab.bundle.manifest import Bundle
from chainlab.search.beam_search import BeamSearch
from chainlab.search.graph import search_graph
from chainlab.search.phone_graph import ANY_PHONE, NO_PHONE, Hmms, PhoneGraph
from chainlab.search.token_passing import Beams


@pytest.fixture(scope="module")
def hmms(bundle):
    return Hmms.of(Bundle(bundle, {}))


def loop_of(hmms, cost):
    (pause,), phones = (hmms.first_frames(NO_PHONE, x) for x in (hmms.pause, ANY_PHONE))
    return PhoneLoop(hmms.transitions, pause, phones, cost)


@pytest.mark.parametrize("seed", range(20))
def test_it_finds_as_good_a_path_as_an_unpruned_search(hmms, seed):
    generator, transitions = np.random.default_rng(seed), hmms.transitions
    frames, cost = generator.integers(1, 200), generator.uniform(0, 6)
    scores = generator.normal(0, 3, (frames, transitions.pdfs.max() + 1)).astype(np.float32)
    scores[:, transitions.pdfs[transitions.phones == hmms.pause]] += generator.uniform(0, 5)
    graph = PhoneGraph(hmms)
    node = graph.any_phones(0, cost)
    fst, _ = graph.compile([(node, NO_PHONE)], [node])
    search = BeamSearch(search_graph(fst, transitions.pdfs), Beams(1e6, 0, sys.maxsize))
    search.advance(scores)
    arcs = search.best_path()
    arcs = arcs[arcs["label"] > 0]
    expected = scores[np.arange(frames), transitions.pdfs[arcs["label"]]] - arcs["cost"]

    ids, gains = loop_of(hmms, cost).best_path(scores)

    assert gains.sum() == pytest.approx(expected.sum(), abs=0.01)
    assert ids[0] % 2 == 0 and ((ids[1:] % 2 == 0) | (ids[1:] == ((ids[:-1] - 1) | 1))).all()


@pytest.mark.parametrize(("frames", "score"), [(0, 0), (9, np.nan), (9, -np.inf)])
def test_it_ends_on_any_scores(hmms, frames, score):
    scores = np.full((frames, hmms.transitions.pdfs.max() + 1), score, np.float32)
    assert len(loop_of(hmms, 4).best_path(scores)[0]) == frames
