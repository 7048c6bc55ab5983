"""Finds the hubs of a decoding graph, where words can be added to it.

Between two words, every path can back off to the LM's state without a history. The graph has that
state once for each phone that can come before it. These are its hubs.
"""

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.fst import NO_STATE, Transducer
from chainlab.kaldi.transitions import Transitions, starts_phone
from chainlab.search.graph import MAX_RANK
from chainlab.search.phone_graph import NO_PHONE


def find_hubs(fst: Transducer, transitions: Transitions) -> dict[int, int]:
    """By the phone before it: the state to which that phone's arcs most often back off."""
    ends = _ends_of_backing_off(fst)
    ids, targets = fst.arcs["label"], ends[fst.arcs["target"]]
    chosen = np.flatnonzero(targets != NO_STATE)
    chosen = chosen[starts_phone(ids[chosen])]
    pairs = transitions.phones[ids[chosen]].astype(np.int64) << 32 | targets[chosen]
    distinct, counts = np.unique(pairs, return_counts=True)
    hubs = {pair >> 32: pair & 0xFFFFFFFF for pair in distinct[counts.argsort()].tolist()}
    return hubs if ends[fst.start] == NO_STATE else hubs | {NO_PHONE: int(ends[fst.start])}


def _ends_of_backing_off(fst: Transducer) -> NDArray[np.int32]:
    """For each state, the last final state along its epsilon arcs. Any word may end a sentence."""
    ends = np.arange(len(fst.final_costs), dtype=np.int32)
    ends[~np.isfinite(fst.final_costs)] = NO_STATE
    epsilons = np.flatnonzero(fst.arcs["label"] == 0)
    sources, targets = fst.sources[epsilons], fst.arcs["target"][epsilons]
    for _ in range(MAX_RANK):
        before, further = ends.copy(), ends[targets]
        ends[sources[further != NO_STATE]] = further[further != NO_STATE]
        if (ends == before).all():
            break
    return ends
