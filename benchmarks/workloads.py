"""Graphs and minibatches to time: the reference data if it is at hand, else made-up likenesses."""

from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from chainlab import DenominatorGraph, read_egs
from chainlab.kaldi.fst import Acceptor
from chainlab.lfmmi.supervision import Supervision

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
_PHONES = 40


@dataclass(frozen=True)
class Size:
    states: int
    arcs: int
    pdfs: int
    sequences: int
    frames: int
    archive: str


SIZES = {
    "an4": Size(1329, 4732, 424, sequences=32, frames=47, archive="egs/cegs.1.ark"),
    "large": Size(3457, 76663, 3280, sequences=64, frames=50, archive="cegs.ark"),
}


@dataclass(frozen=True)
class Workload:
    name: str
    graph: DenominatorGraph
    numerators: list[Acceptor]
    frames: int
    archive: Path | None
    """Where the numerators came from."""

    def __str__(self) -> str:
        graph = self.graph
        return (
            f"{self.name}: {graph.num_states} states, {graph.fst.num_arcs} arcs, "
            f"{graph.num_pdfs} pdfs; {len(self.numerators)} sequences of {self.frames} frames"
        )

    def supervision(self) -> Supervision:
        ones = np.ones((len(self.numerators), self.frames))
        return Supervision.pack(self.numerators, self.graph.num_pdfs, ones[:, 0], ones)

    def outputs(self) -> Tensor:
        """Two heads' outputs, time-major: [2, frames, sequences, pdfs]."""
        shape = (2, self.frames, len(self.numerators), self.graph.num_pdfs)
        return 2 * torch.randn(shape, generator=torch.Generator().manual_seed(0))


def load_workload(name: str, sequences: int | None, reference: Path) -> Workload:
    size = SIZES[name]
    sequences = sequences or size.sequences
    folder = reference / name
    if not folder.is_dir():
        generator = np.random.default_rng(0)
        graph = DenominatorGraph(_make_denominator(size, generator), size.pdfs)
        numerators = [_make_numerator(size, generator) for _ in range(sequences)]
        return Workload(f"made up like {name}", graph, numerators, size.frames, None)

    archive = folder / size.archive
    batches = (batch.supervision for batch in read_egs(archive, minibatch_size=1))
    stored = [each.numerator(0) for each in batches if each.frames_per_sequence == size.frames]
    graph = DenominatorGraph.read(folder / "den.fst", size.pdfs)
    numerators = list(islice(cycle(stored), sequences))
    return Workload(f"reference/{name}", graph, numerators, size.frames, archive)


def _make_denominator(size: Size, generator: np.random.Generator) -> Acceptor:
    """As in the chain topology, a state has one pdf to enter it, and another on its self-loop.

    A state leads to some of the states that can follow its phone, which here are one run of them.
    """
    states = np.arange(size.states)
    entry_pdfs, loop_pdfs = generator.integers(size.pdfs, size=(2, size.states))
    popularity = generator.lognormal(size=size.states)
    extra = size.arcs - 2 * size.states
    origins = generator.choice(states, extra, p=popularity / popularity.sum())
    followers = size.states // _PHONES
    destinations = origins % _PHONES * followers + generator.integers(followers, size=extra)
    entered = np.concatenate((np.roll(states, -1), destinations))

    sources = np.concatenate((states, states, origins))
    targets = np.concatenate((states, entered))
    labels = np.concatenate((loop_pdfs, entry_pdfs[entered])) + 1
    weights = generator.uniform(0.1, 1, size.arcs)
    costs = -np.log(weights / np.bincount(sources, weights)[sources])
    order = np.argsort(sources, kind="stable")
    sources, targets, labels = (a[order].astype(np.int32) for a in (sources, targets, labels))
    final_costs = np.zeros(size.states, np.float32)
    return Acceptor(0, final_costs, sources, targets, labels, costs[order].astype(np.float32))


def _make_numerator(size: Size, generator: np.random.Generator) -> Acceptor:
    """A row of states, each of which can stay, move on, or skip the next."""
    states = size.frames // 2
    sources = np.arange(states, dtype=np.int32).repeat(3)
    targets = np.minimum(sources + np.tile(np.arange(3, dtype=np.int32), states), states - 1)
    labels = generator.integers(1, size.pdfs + 1, len(sources), dtype=np.int32)
    final_costs = np.full(states, np.inf, np.float32)
    final_costs[-1] = 0
    return Acceptor(0, final_costs, sources, targets, labels, np.ones(len(sources), np.float32))
