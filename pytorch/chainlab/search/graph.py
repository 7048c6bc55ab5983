"""A decoding graph, laid out for the search."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.fst import Transducer
from chainlab.kernels.compilation import kernel

_STATE = np.dtype([("first", "<u4"), ("first_emitting", "<u4"), ("end", "<u4"), ("rank", "<u4")])
MAX_RANK = 255


class Graph(NamedTuple):
    start: int
    final_costs: NDArray[np.float32]
    states: NDArray[Any]
    """A state's epsilon arcs come before its emitting ones, which each take a frame.

    Its rank is the length of the longest path of epsilon arcs from it.
    """
    arcs: NDArray[Any]
    pdfs: NDArray[np.uint32]
    """By input label."""
    num_pdfs: int


def search_graph(fst: Transducer, pdfs: NDArray[np.integer]) -> Graph:
    """It takes over the arcs of `fst`. A ValueError says why it cannot be searched."""
    if fst.arcs["label"].view(np.uint32).max(initial=0) >= len(pdfs):
        raise ValueError("has labels that the transition model lacks")
    states = np.zeros(len(fst.final_costs), _STATE)
    states["first"], states["end"] = fst.bounds[:-1], fst.bounds[1:]
    _put_epsilons_first(states, fst.arcs, np.empty(1, fst.arcs.dtype))
    if not _rank(states, fst.arcs):
        raise ValueError("has a cycle of epsilon arcs")
    unsigned = pdfs.astype(np.uint32)
    return Graph(fst.start, fst.final_costs, states, fst.arcs, unsigned, int(pdfs.max()) + 1)


@kernel
def _put_epsilons_first(states: Any, arcs: Any, spare: Any) -> None:
    for state in states:
        state.first_emitting = state.first
        for arc in range(state.first, state.end):
            if arcs[arc].label == 0:
                spare[0] = arcs[arc]
                arcs[arc] = arcs[state.first_emitting]
                arcs[state.first_emitting] = spare[0]
                state.first_emitting += 1


@kernel
def _rank(states: Any, arcs: Any) -> bool:
    has_changed = True
    while has_changed:
        has_changed = False
        for state in states:
            for arc in range(state.first, state.first_emitting):
                rank = states[arcs[arc].target].rank + 1
                if rank > MAX_RANK:
                    return False
                if rank > state.rank:
                    state.rank, has_changed = rank, True
    return True
