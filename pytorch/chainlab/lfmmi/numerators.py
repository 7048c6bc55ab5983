"""A numerator of one sequence of phones, at any times.

It has no costs. With a choice of phones it would need the denominator's, or the network would learn
to take the choice that the denominator finds least likely.
"""

from collections.abc import Sequence

import numpy as np

from chainlab.kaldi.fst import Acceptor
from chainlab.search.phone_graph import NO_PHONE, Hmms


def numerator_of(
    phones: Sequence[int], hmms: Hmms, left: int = NO_PHONE, *, may_have_begun: bool = False
) -> Acceptor:
    """`left` is the phone before them. The first `may_have_begun` before the first frame."""
    ids = [hmms.first_frames(*pair)[0] for pair in zip([left, *phones], phones, strict=False)]
    arcs = [(0, 1, ids[0] - 1)] * may_have_begun
    for state, id in enumerate(ids):
        arcs += [(state, state + 1, id), (state + 1, state + 1, id - 1)]
    sources, targets, taken = np.array(arcs, np.int32).T
    final_costs = np.array([*[np.inf] * len(ids), 0], np.float32)
    labels = hmms.transitions.pdfs[taken] + 1
    return Acceptor(0, final_costs, sources, targets, labels, np.zeros(len(arcs), np.float32))
