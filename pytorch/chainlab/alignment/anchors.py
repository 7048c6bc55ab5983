"""Finds places at which the audio and the transcript surely agree."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from chainlab.alignment.garbage_model import GarbageModel
from chainlab.features.front_end import Frames
from chainlab.search.beam_search import BeamSearch
from chainlab.search.graph import search_graph
from chainlab.search.phone_graph import NO_PHONE, PhoneGraph
from chainlab.search.token_passing import Beams
from chainlab.search.word_spans import BestPath, PhoneIds, by_label

_BEAMS = Beams(beam=18, lattice_beam=0, max_active=1500)
_BACKOFF_COST, _GARBAGE_COST = 3.0, 6.0
_RUN = 5
"""So many words in a row do not agree by chance."""
_MAX_BY_CHANCE, _MAX_EXCERPTS = 10, 3
_MAX_MATCHES = 100
"""Of one run, which keeps the time linear for a transcript that repeats itself."""


class Heard(NamedTuple):
    word: str
    frame: int
    left_phone: int
    """The one before it."""


class Anchor(NamedTuple):
    place: int
    """The transcript's word of this number starts at the frame."""
    frame: int
    left_phone: int


class BiasedDecoder:
    """Recognises with a bigram of the transcript. The garbage model takes what fits no word."""

    def __init__(
        self, hmms: GarbageModel, words: Sequence[str], lexicon: Mapping[str, Sequence[PhoneIds]]
    ) -> None:
        self._hmms, graph, counts = hmms, PhoneGraph(hmms), Counter(words)
        self._words = ["", *counts]
        labels = {word: label for label, word in enumerate(self._words)}
        anywhere = graph.node(may_pause=True)
        after = {word: graph.node(may_pause=True) for word in counts}
        graph.phone(anywhere, anywhere, hmms.garbage, _GARBAGE_COST)
        for word, count in counts.items():
            cost = math.log(len(words) / count)
            graph.word(anywhere, after[word], labels[word], lexicon[word], cost)
            graph.epsilon(after[word], anywhere, cost=_BACKOFF_COST)
        for (first, word), count in Counter(pairwise(words)).items():
            cost = math.log(counts[first] / count)
            graph.word(after[first], after[word], labels[word], lexicon[word], cost)
        fst, _ = graph.compile([(anywhere, NO_PHONE)], [anywhere])
        self._graph = search_graph(fst, hmms.transitions.pdfs)

    def __call__(self, scores: Iterable[Frames]) -> list[Heard]:
        search = BeamSearch(self._graph, _BEAMS)
        for block in scores:
            search.advance(block)
        path = BestPath.of(search.best_path(), self._hmms.transitions)
        spans = by_label((self._hmms.pause, self._hmms.garbage), path)
        lefts = [NO_PHONE, *path.phones]
        return [
            Heard(self._words[label], path.starts[span.start], lefts[span.start])
            for label, span in zip(path.labels, spans, strict=True)
        ]


def find_anchors(words: Sequence[str], heard: Sequence[Heard]) -> list[Anchor]:
    """The middles of the most runs that come in the same order in both."""
    matches = _matching_runs(words, [each.word for each in heard])
    return [
        Anchor(place + _RUN // 2, *heard[number + _RUN // 2][1:])
        for number, place in _longest_rising(matches)
    ]


def find_excerpts(words: Sequence[str], heard: Sequence[Heard], frames: int) -> list[list[Anchor]]:
    """The anchors of the likeliest spans of so many `frames`; none if the text is spread wider.

    Other parts of a long recording may have the same phrases, and would draw anchors to them.
    """
    best = _densest_span(words, heard, frames)
    if not best or len(find_anchors(words, heard)) - len(best) > min(len(best), _MAX_BY_CHANCE):
        return []
    found = [best]
    while len(found) < _MAX_EXCERPTS:
        taken = range(found[-1][0].frame, found[-1][-1].frame + 1)
        heard = [each._replace(word="") if each.frame in taken else each for each in heard]
        if 2 * len(rival := _densest_span(words, heard, frames)) <= len(best):
            break
        found.append(rival)
    return found


def _densest_span(words: Sequence[str], heard: Sequence[Heard], frames: int) -> list[Anchor]:
    matches = list(_matching_runs(words, [each.word for each in heard]))
    held, first, best = Counter[int](), 0, (0, 0, 0)
    for number, place in matches:
        held[place] += 1
        while heard[matches[first][0]].frame < heard[number].frame - frames:
            held[earliest := matches[first][1]] -= 1
            first += 1
            if not held[earliest]:
                del held[earliest]
        if len(held) > best[0]:
            best = (len(held), matches[first][0], number + _RUN)
    return find_anchors(words, heard[best[1] : best[2]])


def _matching_runs(words: Sequence[str], heard: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where each starts in `heard` and in `words`; for one start in `heard`, the latest first."""
    places = defaultdict(list)
    for place in range(len(words) - _RUN + 1):
        places[tuple(words[place : place + _RUN])].append(place)
    for number in range(len(heard) - _RUN + 1):
        found = places.get(tuple(heard[number : number + _RUN]), [])
        nearest = bisect_left(found, number * len(words) // len(heard))
        first = max(0, min(nearest - _MAX_MATCHES // 2, len(found) - _MAX_MATCHES))
        yield from ((number, place) for place in reversed(found[first : first + _MAX_MATCHES]))


class _Chain(NamedTuple):
    match: tuple[int, int]
    before: "_Chain | None"


def _longest_rising(matches: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    """Hunt and Szymanski's longest common subsequence."""
    ends: list[int] = []  # the least place at which a chain of each length ends
    chains: list[_Chain] = []
    for match in matches:
        length = bisect_left(ends, match[1])
        if ends[length : length + 1] != [match[1]]:
            ends[length : length + 1] = [match[1]]
            chains[length : length + 1] = [_Chain(match, chains[length - 1] if length else None)]
    found, chain = [], chains[-1] if chains else None
    while chain:
        found.append(chain.match)
        chain = chain.before
    return found[::-1]
