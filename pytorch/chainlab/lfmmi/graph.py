"""The denominator: one HMM of all phone sequences, shared by every utterance."""

from os import PathLike
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import InputError
from chainlab.kaldi.fst import NO_STATE, Acceptor, read_fst_file

_MIXING_STEPS = 100


class DenominatorGraph:
    """Kaldi's `den.fst`, for a network with `num_pdfs` outputs.

    graph = DenominatorGraph.read("exp/chain/den.fst", num_pdfs=3280)
    """

    def __init__(self, fst: Acceptor, num_pdfs: int, name: str = "the denominator FST") -> None:
        if fst.start == NO_STATE or not fst.num_arcs:
            raise InputError(name, "is empty; see the log of chain-make-den-fst")
        if fst.labels.min() < 1:
            raise InputError(name, "has epsilon arcs, so it is not from chain-make-den-fst")
        self.max_pdf_id = int(fst.labels.max()) - 1
        if self.max_pdf_id >= num_pdfs:
            raise InputError(
                name,
                f"needs at least {self.max_pdf_id + 1} pdfs, but num_pdfs is {num_pdfs}; "
                "the graph, the egs and the network must come from the same tree",
            )
        self.name = name
        self.num_pdfs = num_pdfs
        self.num_states = fst.num_states
        self.fst = fst
        self.pdfs = fst.labels - 1
        with np.errstate(all="ignore"):
            self.probabilities = np.exp(-fst.costs.astype(np.float64))
            self.initial = _initial_probabilities(fst, self.probabilities)
        if not np.isfinite(self.initial).all():
            raise InputError(name, "has no endless path, so it is not from chain-make-den-fst")

    @classmethod
    def read(cls, path: str | PathLike[str], num_pdfs: int) -> Self:
        return cls(read_fst_file(path), num_pdfs, str(path))


def _initial_probabilities(
    fst: Acceptor, probabilities: NDArray[np.float64]
) -> NDArray[np.float64]:
    """A chunk may begin anywhere in an utterance, so average where the HMM is early in one."""
    sources, targets = fst.sources.astype(np.intp), fst.targets.astype(np.intp)
    leaving = np.bincount(sources, probabilities, fst.num_states)
    leaving = leaving + np.exp(-fst.final_costs.astype(np.float64))
    transitions = probabilities / leaving[sources]

    distribution = np.zeros(fst.num_states)
    distribution[fst.start] = 1.0
    total = np.zeros(fst.num_states)
    for _ in range(_MIXING_STEPS):
        total += distribution
        arriving = np.bincount(targets, distribution[sources] * transitions, fst.num_states)
        distribution = arriving / arriving.sum()
    return total / _MIXING_STEPS
