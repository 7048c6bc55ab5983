"""Made-up graphs and minibatches, so that a machine can be tried with no Kaldi and no corpus."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chainlab.kaldi.fst import Acceptor
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.supervision import Supervision

FRAMES = 50
_PHONES_PER_CHUNK = 16


class GraphSize(NamedTuple):
    states: int
    arcs: int
    pdfs: int


SMALL, PRODUCTION = GraphSize(200, 2000, 150), GraphSize(3500, 77000, 3280)


def chain_example(sequences: int, size: GraphSize) -> tuple[DenominatorGraph, Supervision, Tensor]:
    """The last is a network's output."""
    generator, (states, arcs, pdfs) = np.random.default_rng(0), size
    entry_pdfs = generator.integers(1, pdfs + 1, (states, 2))

    def acceptor(sources: NDArray[Any], targets: NDArray[Any], final_costs: Any) -> Acceptor:
        # As in the chain topology, a state has one pdf to enter it, and another on its self-loop.
        labels = entry_pdfs[targets, (sources == targets).astype(int)]
        costs = generator.uniform(1, 4, len(sources)).astype(np.float32)
        numbers = (sources.astype(np.int32), targets.astype(np.int32), labels.astype(np.int32))
        return Acceptor(0, final_costs.astype(np.float32), *numbers, costs)

    sources = np.arange(arcs) * states // arcs
    is_loop = np.diff(sources, prepend=-1) > 0
    targets = np.where(is_loop, sources, generator.integers(states, size=arcs))
    denominator = acceptor(sources, targets, np.zeros(states))
    steps = np.arange(2 * _PHONES_PER_CHUNK - 1)  # each state loops, and goes on to the next
    final_costs = np.append(np.full(_PHONES_PER_CHUNK - 1, np.inf), 0)
    chains = []
    for _ in range(sequences):
        generator.shuffle(entry_pdfs)
        chains.append(acceptor(steps // 2, (steps + 1) // 2, final_costs))
    supervision = Supervision.pack(chains, pdfs, np.ones(sequences), np.ones((sequences, FRAMES)))
    output = torch.from_numpy(generator.standard_normal((sequences, FRAMES, pdfs), np.float32))
    return DenominatorGraph(denominator, pdfs), supervision, output
