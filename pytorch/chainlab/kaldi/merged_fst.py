"""Undoing the concatenation by which Kaldi merges the numerators of constrained egs.

All paths have one arc per frame, and states are numbered in order of time. Where two sequences
meet, each final state of the first carries a copy of the second's opening arcs, with its final
cost added. So any one of those states can start the second sequence, and the final costs are the
differences between the copies.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.fst import NO_STATE, Acceptor


def split_merged_fst(fst: Acceptor, sequences: int, frames: int) -> list[Acceptor]:
    """One acceptor per sequence. Raises ValueError if `fst` is not such a concatenation."""
    if sequences == 1 or fst.start == NO_STATE:
        return [fst] * sequences
    first_arcs = np.searchsorted(fst.sources, np.arange(fst.num_states + 1))
    first_states = _first_state_by_time(fst, first_arcs, sequences * frames)
    junctions = [
        range(first_states[time], first_states[time + 1])
        for time in range(0, sequences * frames + 1, frames)
    ]

    pieces = []
    for opening, closing in pairwise(junctions):
        start = opening[-1]
        final_costs = np.full(closing.stop - start, np.inf, np.float32)
        final_costs[-len(closing) :] = (
            fst.final_costs[closing.start :]
            if closing is junctions[-1]
            else _junction_costs(fst, first_arcs[closing.start : closing.stop + 1])
        )
        arcs = slice(first_arcs[start], first_arcs[closing.start])
        sources, targets = fst.sources[arcs] - start, fst.targets[arcs] - start
        pieces.append(Acceptor(0, final_costs, sources, targets, fst.labels[arcs], fst.costs[arcs]))
    return pieces


def _first_state_by_time(fst: Acceptor, first_arcs: NDArray[np.intp], length: int) -> list[int]:
    """For each time from 0 to `length`, the first state reached then; and lastly the end."""
    if fst.start != 0 or fst.num_states <= length:
        raise ValueError(f"it has no path of {length} frames from state 0")
    reach = np.concatenate(([0], np.maximum.accumulate(fst.targets)))[first_arcs] + 1
    reach_of_states_before = reach.tolist()
    first_states = [0, 1]
    for _ in range(length):
        first_states.append(reach_of_states_before[first_states[-1]])
    widths = np.diff(first_states)
    if widths.min() < 1 or first_states[-1] != fst.num_states:
        raise ValueError(f"its paths are not {length} frames long")
    times = np.arange(length + 1).repeat(widths)
    if (times[fst.targets] != times[fst.sources] + 1).any():
        raise ValueError("its states are not in order of time")
    return first_states


def _junction_costs(fst: Acceptor, first_arcs: NDArray[np.intp]) -> NDArray[np.float32]:
    """The cost that each state of a junction adds to the arcs of the last one."""
    copies = len(first_arcs) - 1
    if copies == 1:
        return np.zeros(1, np.float32)
    if np.ptp(np.diff(first_arcs)) == 0:
        span = slice(first_arcs[0], first_arcs[-1])
        keys = (fst.costs[span], fst.labels[span], fst.targets[span], fst.sources[span])
        arcs = span.start + np.lexsort(keys).reshape(copies, -1)
        added: NDArray[np.float32] = fst.costs[arcs] - fst.costs[arcs[-1]]
        if (
            (fst.targets[arcs] == fst.targets[arcs[-1]]).all()
            and (fst.labels[arcs] == fst.labels[arcs[-1]]).all()
            and np.ptp(added, axis=1).max() < 1e-3
        ):
            return added[:, 0]
    raise ValueError("one sequence's paths depend on how the previous one ended")
