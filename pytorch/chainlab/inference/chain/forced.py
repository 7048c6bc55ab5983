"""Forced alignment: the times of known words, and of their phones."""

import sys
from collections.abc import Sequence

import numpy as np

from chainlab.inference.chain.acoustic_model import Matrix
from chainlab.inference.chain.phone_graph import NO_PHONE, Hmms, PhoneGraph
from chainlab.inference.chain.word_spans import Path, PhoneIds, by_label
from chainlab.inference.search.beam_search import BeamSearch
from chainlab.inference.search.graph import search_graph
from chainlab.inference.search.token_passing import Beams

_BEAMS = (100, 2000)


def force(
    hmms: Hmms, scores: Matrix, words: Sequence[Sequence[PhoneIds]]
) -> tuple[Path, list[range]] | None:
    """`words` has each one's pronunciations. None if they do not fit into the audio."""
    phones = PhoneGraph(hmms)
    nodes = [phones.node(may_pause=True) for _ in range(len(words) + 1)]
    for label, ways in enumerate(words, 1):
        phones.word(nodes[label - 1], nodes[label], label, ways)
    fst, _ = phones.compile([(nodes[0], NO_PHONE)], nodes[-1:])
    graph = search_graph(fst, hmms.transitions.pdfs)
    for beam in _BEAMS:
        search = BeamSearch(graph, Beams(beam, 0, sys.maxsize))
        search.advance(scores)
        if np.isfinite(search.cost_of_ending()):
            path = Path.of(search.best_path(complete=True), hmms.transitions)
            return path, by_label(hmms.pause, path)
    return None
