"""The numerator of a whole utterance: its words' phones at any times, with or without pauses."""

from collections.abc import Sequence

import numpy as np

from chainlab.kaldi.fst import Acceptor
from chainlab.search.phone_graph import NO_PHONE, Hmms
from chainlab.search.word_spans import PhoneIds

_Ends = list[tuple[int, int]]
"""The states that the paths so far have reached, each with its phone."""


def utterance_numerator(words: Sequence[Sequence[PhoneIds]], hmms: Hmms) -> Acceptor:
    """`words` has the pronunciations of each. A state is a phone after a given one."""
    arcs: list[tuple[int, int, int]] = []
    num_states = 1

    def followed_by(ends: _Ends, phones: PhoneIds) -> _Ends:
        nonlocal num_states
        for phone in phones:
            states: dict[int, int] = {}
            for source, left in ends:
                (first_frame,) = hmms.first_frames(left, phone)
                target = states.setdefault(first_frame, num_states + len(states))
                arcs.append((source, target, first_frame))
            arcs.extend((state, state, first_frame - 1) for first_frame, state in states.items())
            ends, num_states = (
                [(state, phone) for state in states.values()],
                num_states + len(states),
            )
        return ends

    ends = [(0, NO_PHONE)]
    for ways in words:
        ends += followed_by(ends, (hmms.pause,))
        ends = [end for way in ways for end in followed_by(ends, way)]
    ends += followed_by(ends, (hmms.pause,))
    final_costs = np.full(num_states, np.inf, np.float32)
    final_costs[[state for state, _ in ends]] = 0
    sources, targets, ids = np.array(sorted(arcs), np.int32).T
    labels = hmms.transitions.pdfs[ids] + 1
    return Acceptor(0, final_costs, sources, targets, labels, np.zeros(len(arcs), np.float32))
