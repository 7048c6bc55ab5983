"""The search of one utterance, as its frames arrive."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import ChainlabError
from chainlab.search.graph import MAX_RANK, PATH_ARC, Graph
from chainlab.search.lattice import LATTICE_ARC, Lattice
from chainlab.search.token_passing import (
    LINK,
    NONE,
    TOKEN,
    USED,
    Beams,
    Trellis,
    advance,
    prune,
    trace_back,
)

_FIRST_TOKENS, _FIRST_WIDTH = 2**16, 2**13
_LINKS_PER_TOKEN, _SLOTS_PER_TOKEN = 2, 4


class BeamSearch:
    """It prunes as Kaldi's lattice decoder does. Many searches may share a graph."""

    def __init__(self, graph: Graph, beams: Beams) -> None:
        self._graph = graph
        self._beams = Beams(float(beams.beam), float(beams.lattice_beam), int(beams.max_active))
        self._trellis = _empty_trellis(_FIRST_TOKENS, _FIRST_WIDTH)
        self.frames = 0
        self.advance(np.zeros((0, graph.num_pdfs)))

    def advance(self, scores: NDArray[np.floating]) -> None:
        """`scores` is the network's output, [frames, pdfs]."""
        if len(scores) and scores.shape[1] < self._graph.num_pdfs:
            raise ValueError(f"the graph has {self._graph.num_pdfs} pdfs, not {scores.shape[1]}")
        if not np.isfinite(scores).all():
            raise ChainlabError("the network's output is not finite; train it again")
        self.frames += len(scores)
        rest = np.ascontiguousarray(scores, np.float32)
        peaks, was_pruned = rest.max(axis=1, initial=-np.inf), False
        while (done := advance(self._graph, self._beams, self._trellis, rest, peaks)) < len(rest):
            rest, peaks = rest[max(0, done) :], peaks[max(0, done) :]
            self._make_room(is_stuck=was_pruned and done <= 0)
            was_pruned = True

    def best_path(self, *, complete: bool = False) -> NDArray[Any]:
        """The arcs of the best path so far; with `complete`, of those that end in a final state."""
        costs = self._frontier["cost"] + (self._final_costs() if complete else 0)
        if not np.isfinite(costs).any():
            return np.empty(0, PATH_ARC)
        used = self._trellis.used[0]
        arcs = np.empty(min(used["links"], (self.frames + 1) * (MAX_RANK + 1)), np.uint32)
        start = trace_back(self._trellis, used["frontier"] + costs.argmin(), arcs)
        return self._graph.path_arcs(arcs[start:])

    def cost_of_ending(self) -> float:
        """How far the best path that could end here is behind the best; infinite if none could."""
        costs = self._frontier["cost"]
        return float((costs + self._final_costs()).min() - costs.min()) if len(costs) else np.inf

    def lattice(self) -> Lattice:
        """This ends the search. If no path is in a final state, all count as if they were."""
        is_complete = np.isfinite(self.cost_of_ending())
        costs = self._frontier["cost"] + (self._final_costs() if is_complete else 0)
        self._prune(costs - costs.min(initial=np.inf))
        used = self._trellis.used[0]
        tokens, links = self._trellis.tokens[: used["tokens"]], self._trellis.links[: used["links"]]
        final_costs = np.full(len(tokens), np.inf, np.float32)
        final_costs[used["frontier"] :] = self._final_costs() if is_complete else 0
        taken, arcs = self._graph.path_arcs(links["arc"]), np.empty(len(links), LATTICE_ARC)
        arcs["source"], arcs["target"] = links["source"], links["target"]
        arcs["label"], arcs["output"] = taken["label"], taken["output"]
        arcs["cost"], arcs["acoustic"] = links["cost"], links["cost"] - taken["cost"]
        return Lattice(tokens["frame"].copy(), final_costs, arcs)

    @property
    def _frontier(self) -> NDArray[Any]:
        used = self._trellis.used[0]
        return self._trellis.tokens[used["frontier"] : used["tokens"]]

    def _final_costs(self) -> NDArray[np.float32]:
        return self._graph.final_costs(self._frontier["state"])

    def _prune(self, frontier_excess: NDArray[np.floating] | float) -> None:
        used = self._trellis.used[0]
        excess = np.full(used["tokens"], np.inf, np.float32)
        excess[used["frontier"] :] = frontier_excess
        prune(self._trellis, self._beams.lattice_beam, excess, np.empty(len(excess), np.uint32))

    def _make_room(self, is_stuck: bool) -> None:
        """Any token of the latest frame may yet win, so this loses nothing of the lattice."""
        self._prune(0)
        old = self._trellis
        tokens, links, _ = old.used[0].tolist()
        is_full = 3 * tokens > len(old.tokens) or 3 * links > len(old.links)
        if is_full or is_stuck:
            width = len(old.next_in_queue) * (2 if is_stuck else 1)
            new = self._trellis = _empty_trellis(2 * len(old.tokens), width)
            new.tokens[:tokens], new.links[:links] = old.tokens[:tokens], old.links[:links]
            new.used[:] = old.used
        else:
            old.slots.fill(NONE)
            old.queues.fill(NONE)


def _empty_trellis(tokens: int, width: int) -> Trellis:
    return Trellis(
        np.empty(tokens, TOKEN),
        np.empty(_LINKS_PER_TOKEN * tokens, LINK),
        np.zeros(1, USED),
        np.full(_SLOTS_PER_TOKEN * width, NONE, np.int32),
        np.full(MAX_RANK + 1, NONE, np.int32),
        np.empty(width, np.int32),
    )
