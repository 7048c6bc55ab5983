"""What a back end computes. Regularisers, failures and autograd are left to the loss."""

import os
from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor

from chainlab.errors import ChainlabError
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.supervision import Supervision

OUTPUT_LIMIT = 30.0
"""The denominator clamps outputs to this magnitude, so that float32 can hold their products."""

OCCUPANCY_TOLERANCE = 0.05
"""How far from 1 the first frame's occupancies may sum before the backward pass has failed."""

FAILED_OBJF_PER_FRAME = -10.0

_BUDGET_VARIABLE = "CHAINLAB_LOSS_MEMORY_MB"
_DEFAULT_BUDGET_MB = 2048


class Evaluation(NamedTuple):
    objf: Tensor
    """Σ w·(log numerator − log denominator) over the kept sequences; not finite on failure."""
    kept: Tensor
    """[sequences]: whether the numerator has a path of the right length."""
    posteriors: Tensor
    """The numerator's, over the columns of `Supervision.pdfs`; zero where not kept."""
    gradient: Tensor | None
    """Of −objf, its rows scaled by deriv_weights."""


class Backend(ABC):
    def __init__(self, graph: DenominatorGraph, leak: float) -> None:
        self.graph = graph
        self.leak = leak

    @abstractmethod
    def evaluate(self, output: Tensor, supervision: Supervision, need_gradient: bool) -> Evaluation:
        """`output` is float32 or float64, [sequences, frames, pdfs], with any strides."""

    def cross_entropy(
        self, logits: Tensor, supervision: Supervision, targets: Tensor, scales: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        """Σ targets · log softmax; and its negated gradient, if given `scales` for the rows.

        `targets` is shaped as `Evaluation.posteriors`, and `scales` is [sequences, frames].
        """
        pdfs = supervision.pdfs_by_frame
        if is_time_major(logits):  # Then this needs no copy, and the gradient keeps the layout.
            log_probabilities = logits.transpose(0, 1).log_softmax(2).transpose(0, 1)
        else:
            log_probabilities = logits.log_softmax(2)
        objf = (targets * log_probabilities.gather(2, pdfs)).sum()
        if scales is None:
            return objf, None
        scaled_targets = targets * scales[:, :, None]
        gradient = log_probabilities.exp_().mul_(scaled_targets.sum(2, keepdim=True))
        return objf, gradient.scatter_add_(2, pdfs, -scaled_targets)


class ForwardBackward(Backend):
    """A back end that runs the numerator and the denominator separately."""

    @abstractmethod
    def numerator(self, emissions: Tensor, supervision: Supervision) -> tuple[Tensor, Tensor]:
        """Log-probabilities, −∞ where there is no path, and posteriors shaped as `emissions`."""

    @abstractmethod
    def denominator(self, output: Tensor, scales: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """Log-probabilities, NaN where the backward pass failed, and occupancies times `scales`.

        `scales` is [sequences, frames]. Without it there is no backward pass.
        """

    def evaluate(self, output: Tensor, supervision: Supervision, need_gradient: bool) -> Evaluation:
        pdfs = supervision.pdfs_by_frame
        log_numerator, posteriors = self.numerator(output.gather(2, pdfs), supervision)
        kept = log_numerator != -torch.inf
        weights = (supervision.weights * kept).to(output.dtype)
        scales = weights[:, None] * supervision.deriv_weights
        log_denominator, gradient = self.denominator(output, scales if need_gradient else None)
        if gradient is not None:
            gradient.scatter_add_(2, pdfs, posteriors * -scales[:, :, None])
        objf = (weights * torch.where(kept, log_numerator - log_denominator, 0)).sum()
        return Evaluation(objf.to(output.dtype), kept, posteriors, gradient)


def is_time_major(tensor: Tensor) -> bool:
    """Whether [sequences, frames, pdfs] is a view of [frames, sequences, pdfs]."""
    return tensor.stride(1) > tensor.stride(0)


def dense(tensor: Tensor) -> Tensor:
    """`tensor` without gaps in memory and with its pdfs adjacent; copied only if it must be."""
    if is_time_major(tensor):
        return tensor.transpose(0, 1).contiguous().transpose(0, 1)
    return tensor.contiguous()


def sequences_within_budget(bytes_per_sequence: int) -> int:
    """How many sequences the denominator may hold in memory at once; at least one."""
    megabytes = os.environ.get(_BUDGET_VARIABLE) or str(_DEFAULT_BUDGET_MB)
    if not megabytes.isdecimal():
        raise ChainlabError(f"{_BUDGET_VARIABLE} must be a whole number, not {megabytes!r}")
    return max(1, (int(megabytes) << 20) // bytes_per_sequence)
