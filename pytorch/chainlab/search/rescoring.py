"""Puts a larger LM in the place of the graph's, in a lattice.

Each node is split by the history of words that leads to it, as far as either LM remembers. A word's
arc then loses the graph LM's cost and gains the larger one's. Histories that fall far behind are
dropped, judged with the old costs of the rest of the utterance.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kernels.compilation import inlined, kernel, subroutine
from chainlab.lang.ngram.flat_grammar import FlatGrammar, map_flat_grammar
from chainlab.lang.ngram.flat_trie import FlatTrie, map_flat_trie
from chainlab.search.lattice import LATTICE_ARC, Lattice
from chainlab.search.lm_lookup import NO_HISTORY, grammar_cost, naming_damage, ngram_cost

OUTSIDE_LM = 1 << 30
"""A flag on the label of a word that no LM paid for. Both forget the words before it."""

_NODE = np.dtype([("origin", "<i4"), ("sibling", "<i4"), ("history", "<i4"), ("cost", "<f4")])
_NONE = -1
_FIRST_GROWTH = 8


class _Expansion(NamedTuple):
    nodes: NDArray[Any]
    arcs: NDArray[Any]
    final_costs: NDArray[np.float32]
    histories: NDArray[np.int64]
    """A row has G's state, and then the large LM's histories of one word, two words, ..."""
    first_nodes: NDArray[np.int32]
    """For each old node, one of its new ones. That names the next as its sibling."""
    best_by_frame: NDArray[np.float64]


class Rescorer:
    def __init__(self, graph_lm: Path, large_lm: Path) -> None:
        self._old, self._new = map_flat_grammar(graph_lm), map_flat_trie(large_lm)
        self._folder = large_lm.parent

    def __call__(self, lattice: Lattice, beam: float) -> Lattice:
        if not len(lattice.arcs):
            return lattice
        remaining, size = lattice.remaining_costs()[0], _FIRST_GROWTH * len(lattice.arcs)
        while True:
            new = _Expansion(
                np.empty(size, _NODE),
                np.empty(size, LATTICE_ARC),
                np.empty(size, np.float32),
                np.empty((size, self._new.order), np.int64),
                np.full(len(lattice.frames), _NONE, np.int32),
                np.full(lattice.frames.max() + 1, np.inf),
            )
            with naming_damage(self._folder):
                nodes, arcs = _expand(self._old, self._new, lattice, remaining, float(beam), new)
            if nodes:
                frames = lattice.frames[new.nodes["origin"][:nodes]]
                return Lattice(frames, new.final_costs[:nodes], new.arcs[:arcs])
            size *= 4


@kernel
def _expand(
    old: FlatGrammar,
    large: FlatTrie,
    lattice: Lattice,
    remaining: Any,
    beam: float,
    new: _Expansion,
) -> tuple[int, int]:
    """Return the numbers of nodes and arcs, or zeros for lack of room."""
    nodes, histories = new.nodes, new.histories
    _forget(old, histories[1])
    ngram_cost(large, histories[1], large.start, histories[0])
    histories[0, 0] = old.start
    nodes[0].origin, nodes[0].sibling, nodes[0].history, nodes[0].cost = 0, _NONE, 0, 0
    new.first_nodes[0], num_nodes, num_arcs, num_histories = 0, 1, 0, 1

    for arc in lattice.arcs:
        frame, source = lattice.frames[arc.target], new.first_nodes[arc.source]
        limit = new.best_by_frame[lattice.frames[arc.source]] + beam - remaining[arc.target]
        while source != _NONE:
            if num_arcs + 3 > len(new.arcs):  # there are never more nodes or histories than that
                return 0, 0
            history, step = nodes[source].history, arc.cost
            if nodes[source].cost + step <= limit:
                if arc.output > 0:
                    before, history = histories[history], num_histories
                    step += _change(old, large, before, np.int64(arc.output), histories[history])
                target = _node_with(new, arc.target, history)
                if target == _NONE:
                    target, node = num_nodes, nodes[num_nodes]
                    node.origin, node.sibling = arc.target, new.first_nodes[arc.target]
                    node.history, node.cost = history, np.inf
                    new.first_nodes[arc.target] = target
                    num_nodes, num_histories = num_nodes + 1, max(num_histories, history + 1)
                nodes[target].cost = min(nodes[target].cost, nodes[source].cost + step)
                estimate = nodes[target].cost + remaining[arc.target]
                new.best_by_frame[frame] = min(new.best_by_frame[frame], estimate)
                new.arcs[num_arcs] = arc
                made = new.arcs[num_arcs]
                made.source, made.target, made.cost = source, target, step
                num_arcs += 1
            source = nodes[source].sibling

    for number in range(num_nodes):
        cost, before = lattice.final_costs[nodes[number].origin], histories[nodes[number].history]
        if cost < np.inf:
            cost += _change(old, large, before, large.end, histories[num_histories])
        new.final_costs[number] = cost
    return num_nodes, num_arcs


@inlined
def _node_with(new: _Expansion, origin: int, history: int) -> int:
    node, wanted = new.first_nodes[origin], new.histories[history]
    while node != _NONE:
        own, place = new.histories[new.nodes[node].history], 0
        while place < len(own) and own[place] == wanted[place]:
            place += 1
        if place == len(own):
            break
        node = new.nodes[node].sibling
    return int(node)


@subroutine
def _forget(old: FlatGrammar, history: Any) -> None:
    history[0] = old.no_history
    for length in range(1, len(history)):
        history[length] = NO_HISTORY


@subroutine
def _change(old: FlatGrammar, large: FlatTrie, before: Any, word: int, after: Any) -> Any:
    """What `word` costs more under the large LM; nothing if either lacks it. Fills `after`."""
    if word & OUTSIDE_LM:
        _forget(old, after)
        return np.float32(0)
    lost, after[0] = grammar_cost(old, before[0], word, word == large.end)
    gained = ngram_cost(large, before, word, after)
    return np.float32(gained - lost if max(gained, lost) < np.inf else 0)
