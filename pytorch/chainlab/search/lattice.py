"""The paths that a search kept, frame by frame: the best of them, and how sure each arc is."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from chainlab.kernels.compilation import inlined, kernel

LATTICE_ARC = np.dtype(
    [
        *(("source", "<u4"), ("target", "<u4"), ("label", "<i4"), ("output", "<i4")),
        *(("cost", "<f4"), ("acoustic", "<f4")),
    ]
)
"""`cost` is an arc's whole cost, and `acoustic` the network's part of that."""
_SLACK_FRAMES = 3


class Lattice(NamedTuple):
    """Node 0 is the start. Every arc into a node comes before any arc out of it."""

    frames: NDArray[np.int32]
    """For each node, how many frames lie before it."""
    final_costs: NDArray[np.float32]
    arcs: NDArray[Any]

    def weighed(self, acoustic_scale: float, word_cost: float) -> Self:
        """With the network's costs scaled, and a cost for each word."""
        arcs = self.arcs.view(np.uint8).copy().view(LATTICE_ARC)  # NumPy would copy field by field
        _weigh(arcs, np.float32(acoustic_scale), np.float32(word_cost))
        return self._replace(arcs=arcs)

    def remaining_costs(self) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        """For each node, the cost of the best way to the end, and its first arc or else -1."""
        costs = self.final_costs.astype(np.float64)
        first_arcs = np.full(len(costs), -1, np.int32)
        _sweep_back(self.arcs, costs, first_arcs)
        return costs, first_arcs

    def best_path(self) -> NDArray[Any]:
        """Its arcs."""
        first_arcs = self.remaining_costs()[1]
        path = np.empty_like(first_arcs)
        return self.arcs[path[: _follow(self.arcs, first_arcs, path)]]

    def posteriors(self) -> NDArray[np.float64]:
        """For each arc, the share of the paths' probability that goes through it."""
        if not len(self.arcs):
            return np.zeros(0)
        forward = np.full(len(self.frames), -np.inf)
        backward = -self.final_costs.astype(np.float64)
        logs = -self.arcs["cost"].astype(np.float64)
        _forward_backward(self.arcs, logs, forward, backward)
        through = forward[self.arcs["source"]] + logs + backward[self.arcs["target"]]
        return np.asarray(np.exp(through - backward[0]))

    def word_posteriors(self, words: Sequence[tuple[int, int, int]]) -> list[float]:
        """For each label with its first and end frame: the share of paths that have it there."""
        if not words:
            return []
        is_word = self.arcs["output"] > 0
        arcs, shares = self.arcs[is_word], self.posteriors()[is_word]
        labels, starts, ends = np.array(words).T[:, :, None]
        frames = self.frames[arcs["source"]]
        distances = np.maximum(starts - frames, frames - ends + 0.5)
        distances[labels != arcs["output"]] = np.inf
        # An arc counts for the nearest of the words with its label, and for no other.
        shares *= distances.min(0) <= _SLACK_FRAMES
        return list(np.bincount(distances.argmin(0), shares, len(words)).clip(max=1).tolist())


@kernel
def _weigh(arcs: Any, acoustic_scale: float, word_cost: float) -> None:
    for number in range(len(arcs)):
        arc = arcs[number]
        arc.cost += (acoustic_scale - 1) * arc.acoustic + word_cost * (arc.output > 0)
        arc.acoustic *= acoustic_scale


@kernel
def _follow(arcs: Any, first_arcs: Any, path: Any) -> int:
    node = length = 0
    while len(first_arcs) and first_arcs[node] >= 0:
        path[length] = first_arcs[node]
        node, length = int(arcs[path[length]].target), length + 1
    return length


@kernel
def _sweep_back(arcs: Any, costs: Any, first_arcs: Any) -> None:
    for number in range(len(arcs) - 1, -1, -1):
        arc = arcs[number]
        if arc.cost + costs[arc.target] <= costs[arc.source]:
            costs[arc.source], first_arcs[arc.source] = arc.cost + costs[arc.target], number


@kernel
def _forward_backward(arcs: Any, logs: Any, forward: Any, backward: Any) -> None:
    forward[0] = 0
    for number in range(len(arcs)):
        arc = arcs[number]
        forward[arc.target] = _log_add(forward[arc.target], forward[arc.source] + logs[number])
    for number in range(len(arcs) - 1, -1, -1):
        arc = arcs[number]
        backward[arc.source] = _log_add(backward[arc.source], backward[arc.target] + logs[number])


@inlined
def _log_add(one: float, other: float) -> float:
    high, low = max(one, other), min(one, other)
    return high if low == -np.inf else high + math.log1p(math.exp(low - high))
