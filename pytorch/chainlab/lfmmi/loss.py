"""The LF-MMI loss with Kaldi's regularisers, as a PyTorch module."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from chainlab.errors import InputError
from chainlab.lfmmi.backend import FAILED_OBJF_PER_FRAME, OUTPUT_LIMIT, Backend, is_time_major
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.selection import BACKEND_NAMES, choose_backend, create_backend
from chainlab.lfmmi.supervision import Supervision


@dataclass(frozen=True)
class ChainResult:
    """Scalar tensors, each summed over the minibatch. Only `loss` is differentiable."""

    loss: Tensor
    """−(objf + l2_term + xent_regularize × xent_objf)"""
    objf: Tensor
    weight: Tensor
    """The weighted number of frames in `objf`."""
    xent_objf: Tensor
    l2_term: Tensor
    skipped: Tensor
    """How many sequences gave no gradient."""


class ChainLoss(torch.nn.Module):
    """Kaldi's chain objective, negated.

    criterion = ChainLoss(DenominatorGraph.read("den.fst", num_pdfs=3280))
    result = criterion(output, batch.supervision, xent_output)
    (result.loss / result.weight).backward()
    """

    def __init__(
        self,
        graph: DenominatorGraph,
        leaky_hmm_coefficient: float = 0.1,
        xent_regularize: float = 0.1,
        l2_regularize: float = 0.0,
        out_of_range_regularize: float = 0.01,
        backend: str = "auto",
    ) -> None:
        super().__init__()
        if backend not in BACKEND_NAMES:
            raise ValueError(f"backend must be one of {BACKEND_NAMES}, not {backend!r}")
        self.graph = graph
        self.leaky_hmm_coefficient = _coefficient("leaky_hmm_coefficient", leaky_hmm_coefficient)
        self.xent_regularize = _coefficient("xent_regularize", xent_regularize)
        self.l2_regularize = _coefficient("l2_regularize", l2_regularize)
        self.out_of_range_regularize = _coefficient(
            "out_of_range_regularize", out_of_range_regularize
        )
        self.backend = backend
        self._backends: dict[tuple[str, torch.device, float], Backend] = {}

    def forward(
        self, output: Tensor, supervision: Supervision, xent_output: Tensor | None = None
    ) -> ChainResult:
        """Both outputs are [sequences, frames, pdfs], and unnormalised."""
        self._check_sizes(output, supervision, xent_output)
        output = _widen(output)
        xent_output = None if xent_output is None else _widen(xent_output)
        supervision = supervision.to(output.device)
        terms = _ChainFunction.apply(
            output, xent_output, supervision, self, torch.is_grad_enabled()
        )
        return ChainResult(*terms)

    def __getstate__(self) -> dict[str, Any]:
        # Back ends may hold a device's or Kaldi's memory. A copy builds its own.
        return {**super().__getstate__(), "_backends": {}}

    def _backend_for(self, output: Tensor) -> Backend:
        name = choose_backend(self.backend, output)
        key = (name, output.device, self.leaky_hmm_coefficient)
        if key not in self._backends:
            self._backends[key] = create_backend(name, self.graph, self.leaky_hmm_coefficient)
        return self._backends[key]

    def _check_sizes(
        self, output: Tensor, supervision: Supervision, xent_output: Tensor | None
    ) -> None:
        if supervision.num_pdfs != self.graph.num_pdfs:
            raise InputError(
                self.graph.name,
                f"was read for {self.graph.num_pdfs} pdfs, but the egs have "
                f"{supervision.num_pdfs}; the graph and the egs must come from the same tree",
            )
        expected = [supervision.num_sequences, supervision.frames_per_sequence, self.graph.num_pdfs]
        for name, tensor in (("output", output), ("xent_output", xent_output)):
            if tensor is not None and list(tensor.shape) != expected:
                raise ValueError(
                    f"{name} has shape {list(tensor.shape)}, but this minibatch needs "
                    f"[sequences, frames, pdfs] = {expected}"
                )


class _ChainFunction(torch.autograd.Function):
    """Finds the gradients along with the value, because a failure in either changes both."""

    @staticmethod
    def forward(
        ctx: Any,
        output: Tensor,
        xent_output: Tensor | None,
        supervision: Supervision,
        options: ChainLoss,
        grad_enabled: bool,
    ) -> tuple[Tensor, ...]:
        need_gradient, need_xent_gradient = (grad_enabled and n for n in ctx.needs_input_grad[:2])
        backend = options._backend_for(output)
        objf, kept, posteriors, gradient = backend.evaluate(output, supervision, need_gradient)
        weights = (supervision.weights * kept).to(output.dtype)
        row_weights = (supervision.deriv_weights * kept[:, None])[:, :, None]
        peak = _largest_magnitude(output)

        l2_term = torch.zeros_like(objf)
        if options.l2_regularize:
            l2_scales = options.l2_regularize * weights
            squares = torch.linalg.vector_norm(output, dim=2).square().sum(1)
            l2_term = -0.5 * (l2_scales * squares).sum()
            if gradient is not None:
                gradient.addcmul_(output, l2_scales[:, None, None] * row_weights)
        if gradient is not None and options.out_of_range_regularize and _may(peak > OUTPUT_LIMIT):
            excess = torch.nn.functional.softshrink(output, OUTPUT_LIMIT)
            gradient.addcmul_(excess, row_weights, value=options.out_of_range_regularize)

        xent_objf, xent_gradient = torch.zeros_like(objf), None
        if xent_output is not None:
            targets = (posteriors * weights[:, None, None]).to(xent_output.dtype)
            xent_scales = options.xent_regularize * row_weights[:, :, 0]
            xent_objf, xent_gradient = backend.cross_entropy(
                xent_output, supervision, targets, xent_scales if need_xent_gradient else None
            )

        failed = ~(objf + l2_term + xent_objf + peak).isfinite()
        if _may(failed):
            for tensor in (gradient, xent_gradient, l2_term, xent_objf):
                if tensor is not None:
                    tensor.masked_fill_(failed, 0)
        weight = torch.where(failed, supervision.weights, weights).sum()
        weight = weight * supervision.frames_per_sequence
        objf = torch.where(failed, FAILED_OBJF_PER_FRAME * weight, objf)
        skipped = (failed | ~kept).sum()
        loss = -(objf + l2_term + options.xent_regularize * xent_objf)

        ctx.save_for_backward(gradient, xent_gradient)
        ctx.mark_non_differentiable(objf, weight, xent_objf, l2_term, skipped)
        return loss, objf, weight, xent_objf, l2_term, skipped

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, incoming: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        gradients = ctx.saved_tensors
        if _may(incoming != 1):
            gradients = [None if saved is None else saved * incoming for saved in gradients]
        return *gradients, None, None, None


def _largest_magnitude(output: Tensor) -> Tensor:
    """NaN if any element is."""
    lowest, highest = torch.aminmax(output.transpose(0, 1) if is_time_major(output) else output)
    return torch.maximum(-lowest, highest)


def _may(condition: Tensor) -> bool:
    """False only if that is known without waiting for an accelerator."""
    return not condition.is_cpu or bool(condition)


def _widen(tensor: Tensor) -> Tensor:
    return tensor if tensor.dtype == torch.float64 else tensor.float()


def _coefficient(name: str, value: float) -> float:
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} must be finite and not negative, but is {value}")
    return float(value)
