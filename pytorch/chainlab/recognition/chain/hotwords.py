"""Adds hotwords to a compiled decoding graph, as words of its LM's lowest order.

A hotword's paths leave from all the graph's hubs, and come back to the hub of its own last phone.
"""

import math
from collections.abc import Mapping

import numpy as np

from chainlab.kaldi.fst import ARC
from chainlab.search.graph import Graph, with_arcs
from chainlab.search.phone_graph import Hmms, PhoneGraph
from chainlab.search.rescoring import OUTSIDE_LM
from chainlab.search.vocabulary import Spoken

_COST = 7.0
_MAX_COUNT_AT_THAT_COST = 100
"""A longer list shares the probability of one so long."""


def with_hotwords(
    base: Graph, hubs: Mapping[int, int], hmms: Hmms, spoken: Spoken, labels: Mapping[str, int]
) -> Graph:
    """A ValueError says why they cannot be added."""
    if hmms.pause not in hubs:
        raise ValueError("has no state between sentences, where hotwords could be added")
    graph = PhoneGraph(hmms)
    start, end = graph.node(), graph.node(may_pause=True)
    for words in spoken.phrases:
        nodes = [start, *(graph.node(may_pause=True) for _ in words[1:]), end]
        for word, source, target in zip(words, nodes, nodes[1:], strict=False):
            graph.word(source, target, labels[word] | OUTSIDE_LM, spoken.pronunciations[word])
    added, states = graph.compile([(start, left) for left in hubs], finals=())

    first = len(base.states) - 1
    added.arcs["target"] += first
    cost = _COST + math.log(max(1, len(spoken.phrases) / _MAX_COUNT_AT_THAT_COST))
    joins = [(hub, cost, first + states[start, left]) for left, hub in hubs.items()]
    joins += [
        (first + state, 0, hubs.get(left, hubs[hmms.pause]))
        for (node, left), state in states.items()
        if node == end
    ]
    sources = np.append([source for source, _, _ in joins], first + added.sources)
    epsilons = np.array([(0, 0, cost, target) for _, cost, target in joins], ARC)
    return with_arcs(base, sources, np.concatenate([epsilons, added.arcs]))
