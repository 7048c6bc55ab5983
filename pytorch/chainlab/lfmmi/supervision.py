"""The numerator graphs of a minibatch, packed into tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from torch import Tensor

from chainlab.kaldi.fst import Acceptor


@dataclass(frozen=True)
class Supervision:
    """One graph per sequence, laid end to end, each with its own state numbers from 0.

    A sequence uses few of the pdfs. Those are listed in its row of `pdfs`, and its arcs name a
    column of that row, so that the numerator never handles a tensor as wide as the output.
    Scores are log-probabilities. Constrained graphs are simply the ones without cycles.
    """

    num_pdfs: int
    max_states: int
    weights: Tensor  # [sequences]
    deriv_weights: Tensor  # [sequences, frames]
    pdfs: Tensor  # [sequences, columns], padded with pdf 0
    starts: Tensor  # [sequences], negative for an empty graph
    first_states: Tensor  # [sequences + 1]
    first_arcs: Tensor  # [states + 1]
    final_scores: Tensor  # [states]
    sources: Tensor  # [arcs], and so are the rest
    targets: Tensor
    columns: Tensor
    scores: Tensor

    @classmethod
    def pack(
        cls,
        numerators: Sequence[Acceptor],
        num_pdfs: int,
        weights: NDArray[np.floating],
        deriv_weights: NDArray[np.floating],
    ) -> Self:
        """Pack acceptors whose labels are pdf-ids plus one."""
        state_counts = np.array([fst.num_states for fst in numerators])
        first_states = np.concatenate(([0], state_counts.cumsum()))
        owners = np.arange(len(numerators)).repeat([fst.num_arcs for fst in numerators])
        sources = np.concatenate([fst.sources for fst in numerators])
        arc_counts = np.bincount(sources + first_states[owners], minlength=first_states[-1])
        arc_pdfs = np.concatenate([fst.labels for fst in numerators]) - 1
        pdfs, columns = _list_pdfs(owners, arc_pdfs, len(numerators), num_pdfs)
        return cls(
            num_pdfs=num_pdfs,
            max_states=int(state_counts.max()),
            weights=_tensor(weights, np.float32),
            deriv_weights=_tensor(deriv_weights, np.float32),
            pdfs=_tensor(pdfs, np.int64),
            starts=_tensor([fst.start for fst in numerators], np.int32),
            first_states=_tensor(first_states, np.int32),
            first_arcs=_tensor(np.concatenate(([0], arc_counts.cumsum())), np.int32),
            final_scores=-_tensor(np.concatenate([fst.final_costs for fst in numerators]), "f4"),
            sources=_tensor(sources, np.int32),
            targets=_tensor(np.concatenate([fst.targets for fst in numerators]), np.int32),
            columns=_tensor(columns, np.int32),
            scores=-_tensor(np.concatenate([fst.costs for fst in numerators]), np.float32),
        )

    @property
    def num_sequences(self) -> int:
        return self.deriv_weights.shape[0]

    @property
    def frames_per_sequence(self) -> int:
        return self.deriv_weights.shape[1]

    @property
    def pdfs_by_frame(self) -> Tensor:
        """[sequences, frames, columns]: the index for gathering from an output, or adding to it."""
        return self.pdfs[:, None, :].expand(-1, self.frames_per_sequence, -1)

    @property
    def graphs(self) -> tuple[Tensor, ...]:
        """The fields from `starts` on, in the order that the kernels take them."""
        by_state = (self.starts, self.first_states, self.first_arcs, self.final_scores)
        return *by_state, self.sources, self.targets, self.columns, self.scores

    def numerator(self, sequence: int) -> Acceptor:
        """The acceptor that was packed for one sequence."""
        first_state, end_state = self.first_states[sequence : sequence + 2].tolist()
        arcs = slice(*self.first_arcs[[first_state, end_state]].tolist())
        fields = (
            -self.final_scores[first_state:end_state],
            self.sources[arcs],
            self.targets[arcs],
            self.pdfs[sequence, self.columns[arcs]].int() + 1,
            -self.scores[arcs],
        )
        return Acceptor(int(self.starts[sequence]), *(field.cpu().numpy() for field in fields))

    def to(self, device: torch.device | str) -> Self:
        # A copy to an accelerator need not be waited for; one to the host must be.
        non_blocking = torch.device(device).type == "cuda"
        return self._map(lambda tensor: tensor.to(device, non_blocking=non_blocking))

    def pin_memory(self) -> Self:
        return self._map(Tensor.pin_memory)

    def __getstate__(self) -> dict[str, Any]:
        """Between processes, each tensor would get shared memory, which is slow for small ones."""
        return vars(self._map(Tensor.numpy) if self.weights.is_cpu else self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = torch.from_numpy(value) if isinstance(value, np.ndarray) else value

    def _map(self, change: Callable[[Tensor], Any]) -> Self:
        changed: dict[str, Any] = {
            name: change(value) for name, value in vars(self).items() if isinstance(value, Tensor)
        }
        return replace(self, **changed)


def _list_pdfs(
    owners: NDArray[np.intp], arc_pdfs: NDArray[np.int32], sequences: int, num_pdfs: int
) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """Each sequence's distinct pdfs, and the column of each arc's pdf among them."""
    pairs, pair_of_arc = np.unique(owners * num_pdfs + arc_pdfs, return_inverse=True)
    rows = pairs // num_pdfs
    columns = np.arange(len(pairs)) - np.searchsorted(rows, rows)
    pdfs = np.zeros((sequences, columns.max(initial=0) + 1), np.int64)
    pdfs[rows, columns] = pairs % num_pdfs
    return pdfs, columns[pair_of_arc]


def _tensor(values: Any, dtype: DTypeLike) -> Tensor:
    return torch.from_numpy(np.array(values, dtype, order="C"))
