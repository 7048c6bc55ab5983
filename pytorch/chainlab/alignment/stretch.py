"""Aligns a stretch of the audio with the words that lie between its two anchors."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from chainlab.alignment.garbage_model import GarbageModel
from chainlab.features.front_end import Frames
from chainlab.search.beam_search import BeamSearch
from chainlab.search.graph import Graph, search_graph
from chainlab.search.phone_graph import NO_PHONE, PhoneGraph
from chainlab.search.token_passing import Beams
from chainlab.search.word_spans import BestPath, PhoneIds, by_label

_BEAMS = (60, 2000)
# In the units of the network's scores. A word is dropped only on strong evidence.
_WRONG_WORD_COST, _EXTRA_SPEECH_COST, _SKIP_COST = 12.0, 10.0, 14.0
# People leave out and add whole sentences. This also settles which of two equal words was said.
_IN_A_PAUSE, _AT_A_SENTENCE = -3.0, -1.5


class Stretch(NamedTuple):
    ways: Sequence[Sequence[PhoneIds]]
    """Each word's pronunciations."""
    scores: Callable[[], Iterable[Frames]]
    left_phone: int = NO_PHONE
    starts_sentence: Sequence[bool] | None = None
    """For each word, and for the end. Without these, every word is forced."""


class Placed(NamedTuple):
    path: BestPath
    """Its labels are the numbers of the words that were said, counted from 1."""
    spans: list[range]
    """Their phones."""
    margins: list[float]
    """By how much each beats the garbage model, for each of its phones."""
    gain: float
    """By how much the whole path, with its pauses, beats the garbage model."""


def place_words(hmms: GarbageModel, stretch: Stretch) -> Placed | None:
    """None if forced words do not fit into the audio."""
    graph = _graph(hmms, stretch)
    for beam in _BEAMS:
        search = BeamSearch(graph, Beams(beam, 0, sys.maxsize))
        for block in stretch.scores():
            search.advance(block)
        if np.isfinite(search.cost_of_ending()):
            break
    else:
        return None
    arcs = search.best_path(complete=True)
    path = BestPath.of(arcs, hmms.transitions)
    is_forced = stretch.starts_sentence is None  # then a garbage model is always part of a word
    spans = by_label([hmms.pause, *[hmms.garbage] * (not is_forced)], path)
    ids = arcs["label"][arcs["label"] > 0]
    gains = _gains(hmms.transitions.pdfs[ids], stretch.scores()) - hmms.transitions.costs[ids]
    margins = [gains[path.starts[at.start] : path.starts[at.stop]].sum() / len(at) for at in spans]
    return Placed(path, spans, margins, float(gains.sum()))


def _gains(pdfs: Sequence[int] | np.ndarray, blocks: Iterable[Frames]) -> Frames:
    """At each frame, the score of its pdf less the garbage model's."""
    gains, done = np.zeros(len(pdfs)), 0
    for block in blocks:
        frames = slice(done, done := done + len(block))
        gains[frames] = block[np.arange(len(block)), pdfs[frames]] - block[:, -1]
    return gains


def _graph(hmms: GarbageModel, stretch: Stretch) -> Graph:
    graph = PhoneGraph(hmms)
    gaps = [graph.node(may_pause=True) for _ in range(len(stretch.ways) + 1)]
    entries = gaps
    if stretch.starts_sentence is not None:
        entries = _allow_errors(graph, hmms, gaps, stretch.starts_sentence)
    for label, ways in enumerate(stretch.ways, 1):
        graph.word(entries[label - 1], gaps[label], label, ways)
    fst, _ = graph.compile([(gaps[0], stretch.left_phone)], entries[-1:])
    return search_graph(fst, hmms.transitions.pdfs)


def _allow_errors(
    graph: PhoneGraph, hmms: GarbageModel, gaps: Sequence[int], starts_sentence: Sequence[bool]
) -> list[int]:
    """Return the nodes at which the words start. Each follows a gap, or a skip from any before."""
    entries = [graph.node() for _ in gaps]
    departures, arrivals = ([graph.node(has_context=False) for _ in gaps] for _ in range(2))
    for place, gap in enumerate(gaps):
        edge = _AT_A_SENTENCE * starts_sentence[place]
        graph.epsilon(gap, entries[place])
        graph.phone(gap, gap, hmms.garbage, _EXTRA_SPEECH_COST)
        graph.epsilon(gap, departures[place], cost=_SKIP_COST + edge)
        graph.phone(gap, departures[place], hmms.pause, _SKIP_COST + edge + _IN_A_PAUSE)
        graph.epsilon(arrivals[place], entries[place], cost=edge)
    for entry, gap in zip(entries, gaps[1:], strict=False):
        graph.phone(entry, gap, hmms.garbage, _WRONG_WORD_COST)
    _join_to_all_later(graph, departures, arrivals)
    return entries


def _join_to_all_later(
    graph: PhoneGraph, sources: Sequence[int], targets: Sequence[int]
) -> tuple[int, int]:
    """By halves, with few arcs. Return a node after all the sources, and one before all targets."""
    if len(sources) == 1:
        return sources[0], targets[0]
    middle = len(sources) // 2
    early = _join_to_all_later(graph, sources[:middle], targets[:middle])
    late = _join_to_all_later(graph, sources[middle:], targets[middle:])
    graph.epsilon(early[0], late[1])
    gathered, spread = graph.node(), graph.node()
    for source, target in (early, late):
        graph.epsilon(source, gathered)
        graph.epsilon(spread, target)
    return gathered, spread
