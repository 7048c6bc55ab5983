"""A lattice's best paths with different words.

A lattice has each sequence of words at many times. So this is an A* search in which a path is
dropped if a better one has reached its node with the same words.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.kernels.compilation import inlined, kernel
from chainlab.search.lattice import Lattice

_STEP = np.dtype(
    [("before", "<i4"), ("arc", "<i4"), ("words", "<i8"), ("cost", "<f8"), ("estimate", "<f8")]
)
"""A path as its last arc. `words` is a hash, and `estimate` adds the best way on to the end."""
_NONE, _MULTIPLIER = -1, 6364136223846793005
_MAX_STEPS = 2**18


def n_best(lattice: Lattice, count: int, beam: float) -> list[tuple[NDArray[Any], float]]:
    """The arcs and the whole cost of up to `count` paths within `beam` of the best, best first."""
    if not len(lattice.arcs):
        return []
    # Each final cost becomes an arc to one more node.
    end, finals = len(lattice.frames), np.flatnonzero(lattice.final_costs < np.inf)
    last = np.zeros(len(finals), lattice.arcs.dtype)
    last["source"], last["target"], last["cost"] = finals, end, lattice.final_costs[finals]
    arcs = np.concatenate([lattice.arcs, last])
    arcs = arcs[np.argsort(arcs["source"], kind="stable")]
    firsts = np.searchsorted(arcs["source"], np.arange(end + 1))
    remaining = np.append(lattice.remaining_costs()[0], 0)
    steps, heap = np.empty(_MAX_STEPS, _STEP), np.empty(_MAX_STEPS, np.int32)
    reached, ends = np.zeros(2 * _MAX_STEPS, np.int64), np.empty(count, np.int32)
    found = _search(arcs, firsts, remaining, float(beam), steps, heap, reached, ends)
    return [(arcs[heap[: _trace(steps, x, heap)][::-1]], steps["cost"][x]) for x in ends[:found]]


@kernel
def _search(
    arcs: Any,
    firsts: Any,
    remaining: Any,
    beam: float,
    steps: Any,
    heap: Any,
    reached: Any,
    ends: Any,
) -> int:
    """Put each path's last step in `ends`, and return how many there are."""
    steps[0].before, steps[0].arc, steps[0].words, steps[0].cost = _NONE, _NONE, 1, 0
    heap[0], waiting, size, found = 0, 1, 1, 0
    while waiting and found < len(ends):
        best, waiting = _pop(heap, waiting, steps), waiting - 1
        step = steps[best]
        node = np.int64(arcs[step.arc].target) if best else 0
        if not _is_new(reached, (step.words + node) * _MULTIPLIER):
            continue
        if node == len(remaining) - 1:
            ends[found] = best
            found += 1
            continue
        for number in range(firsts[node], firsts[node + 1]):
            if size == len(steps):
                return found
            arc, new = arcs[number], steps[size]
            new.before, new.arc, new.cost = best, number, step.cost + arc.cost
            new.words = (step.words + arc.output) * _MULTIPLIER if arc.output else step.words
            new.estimate = new.cost + remaining[arc.target]
            if new.estimate <= remaining[0] + beam:
                _push(heap, waiting, steps, size)
                waiting, size = waiting + 1, size + 1
    return found


@inlined
def _is_new(table: Any, key: int) -> bool:
    """Also adds it to the hash table."""
    place = (key >> 32) % len(table)
    while table[place] and table[place] != key:
        place = (place + 1) % len(table)
    was_empty, table[place] = table[place] == 0, key
    return bool(was_empty)


@inlined
def _push(heap: Any, place: int, steps: Any, step: int) -> None:
    while place and steps[heap[(place - 1) // 2]].estimate >= steps[step].estimate:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = step


@inlined
def _pop(heap: Any, size: int, steps: Any) -> int:
    best, last, place, child = heap[0], heap[size - 1], 0, 1
    while child < size - 1:
        if child + 1 < size - 1 and steps[heap[child + 1]].estimate < steps[heap[child]].estimate:
            child += 1
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    _push(heap, place, steps, last)
    return int(best)


@kernel
def _trace(steps: Any, end: int, arcs: Any) -> int:
    """Put the path's arcs in `arcs`, last first, and return how many there are."""
    step, length = steps[steps[end].before], 0
    while step.before != _NONE:
        arcs[length] = step.arc
        step, length = steps[step.before], length + 1
    return length
