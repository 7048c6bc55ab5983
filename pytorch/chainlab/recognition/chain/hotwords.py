"""Adds hotwords to a compiled decoding graph, as words of its LM's lowest order.

Between two words, every path can back off to the LM's state without a history. The graph has that
state once for each phone that can come before it. A hotword's paths leave from all of these hubs,
and come back to the hub of its own last phone.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.fst import ARC, NO_STATE, Transducer
from chainlab.kaldi.transitions import Transitions, starts_phone
from chainlab.search.graph import MAX_RANK
from chainlab.search.phone_graph import NO_PHONE, Hmms, PhoneGraph
from chainlab.search.rescoring import OUTSIDE_LM
from chainlab.search.vocabulary import Spoken

_COST = 7.0
_MOST_AT_THAT_COST = 100
"""A longer list shares the probability of one so long."""


def with_hotwords(
    fst: Transducer, hmms: Hmms, spoken: Spoken, labels: Mapping[str, int]
) -> Transducer:
    """A ValueError says why they cannot be added."""
    hubs = _hubs(fst, hmms.transitions)
    if hmms.pause not in hubs:
        raise ValueError("has no state between sentences, where hotwords could be added")
    graph = PhoneGraph(hmms)
    start, end = graph.node(), graph.node(may_pause=True)
    for words in spoken.phrases:
        nodes = [start, *(graph.node(may_pause=True) for _ in words[1:]), end]
        for word, source, target in zip(words, nodes, nodes[1:], strict=False):
            graph.word(source, target, labels[word] | OUTSIDE_LM, spoken.pronunciations[word])
    added, states = graph.compile([(start, left) for left in hubs], finals=())

    first = len(fst.final_costs)
    added.arcs["target"] += first
    cost = _COST + math.log(max(1, len(spoken.phrases) / _MOST_AT_THAT_COST))
    joins = [(hub, cost, first + states[start, left]) for left, hub in hubs.items()]
    joins += [
        (first + state, 0, hubs.get(left, hubs[hmms.pause]))
        for (node, left), state in states.items()
        if node == end
    ]
    sources = np.array([source for source, _, _ in sorted(joins)])
    epsilons = np.array([(0, 0, cost, target) for _, cost, target in sorted(joins)], ARC)
    bounds = np.concatenate([fst.bounds[:-1], added.bounds + len(fst.arcs)])
    # NumPy moves plain bytes several times faster than records.
    old, new, epsilons = (
        each.view(f"V{ARC.itemsize}") for each in (fst.arcs, added.arcs, epsilons)
    )
    arcs = np.insert(np.concatenate([old, new]), bounds[sources], epsilons).view(ARC)
    bounds += sources.searchsorted(np.arange(len(bounds)))
    return Transducer(fst.start, np.concatenate([fst.final_costs, added.final_costs]), bounds, arcs)


def _hubs(fst: Transducer, transitions: Transitions) -> dict[int, int]:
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
