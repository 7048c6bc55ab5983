"""The TDNN-F's ReLU, batch norm, dropout and bypass.

As separate operations they pass over a layer's activations some fourteen times in a step, which
takes as long as the layer's matrix products. These kernels pass four times.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from chainlab.kernels.compilation import kernel
from chainlab.models.fused.passes import (
    ZERO,
    Activations,
    Floats,
    column_means,
    run_pass,
    stored_as,
    track_statistics,
    widened,
)


def relu_norm(
    input: Tensor,
    norm: nn.BatchNorm1d,
    mask: Tensor,
    bypass: Tensor | None,
    frames: slice,
    scale: float,
) -> Tensor:
    """`norm(relu(input)) * mask + scale * bypass[frames]`, with `norm` in training mode."""
    output: Tensor = _ReluNorm.apply(input, bypass, norm, mask, frames, scale)
    return output


class _ReluNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        input: Tensor,
        bypass: Tensor | None,
        norm: nn.BatchNorm1d,
        mask: Tensor,
        frames: slice,
        scale: float,
    ) -> Tensor:
        input, mask = input.contiguous(), mask.float()
        moments = column_means(_sum_moments, [input])
        statistics = track_statistics(norm, moments, input.shape[:2].numel())
        added = input if bypass is None else bypass[frames].contiguous()
        output = torch.empty_like(input)
        factor = np.float32(0 if bypass is None else scale)
        run_pass(_normalise, [input, added, output], mask.numpy(), statistics.numpy(), factor)
        ctx.save_for_backward(input, mask, statistics)
        ctx.bypass = None if bypass is None else (bypass.shape, frames, scale)
        return output

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, incoming: Tensor) -> tuple[Tensor | None, ...]:
        input, mask, statistics = ctx.saved_tensors
        incoming, constants = incoming.contiguous(), (mask.numpy(), statistics.numpy())
        means = column_means(_sum_gradients, [input, incoming], *constants).float()
        gradient, bypass_gradient = torch.empty_like(input), None
        run_pass(_backpropagate, [input, incoming, gradient], *constants, means.numpy())
        if ctx.bypass:
            shape, frames, scale = ctx.bypass
            bypass_gradient = incoming.new_zeros(shape)
            torch.mul(incoming, scale, out=bypass_gradient[frames])
        return gradient, bypass_gradient, None, None, None, None


@kernel
def _sum_moments(input: Activations, sums: Floats) -> None:
    for t in range(input.shape[0]):
        for n in range(input.shape[1]):
            for c in range(input.shape[2]):
                value = widened(input[t, n, c])
                active = ZERO if value < 0 else value  # keeps a NaN
                sums[t, 0, c] += active
                sums[t, 1, c] += active * active


@kernel
def _normalise(
    input: Activations,
    bypass: Activations,
    output: Activations,
    mask: Floats,
    statistics: Floats,
    scale: float,
) -> None:
    for t in range(input.shape[0]):
        for n in range(input.shape[1]):
            for c in range(input.shape[2]):
                normal = (max(widened(input[t, n, c]), ZERO) - statistics[0, c]) * statistics[1, c]
                output[t, n, c] = stored_as(
                    output, normal * mask[n, c] + scale * widened(bypass[t, n, c])
                )


@kernel
def _sum_gradients(
    input: Activations, incoming: Activations, sums: Floats, mask: Floats, statistics: Floats
) -> None:
    for t in range(input.shape[0]):
        for n in range(input.shape[1]):
            for c in range(input.shape[2]):
                normal = (max(widened(input[t, n, c]), ZERO) - statistics[0, c]) * statistics[1, c]
                masked = widened(incoming[t, n, c]) * mask[n, c]
                sums[t, 0, c] += masked
                sums[t, 1, c] += masked * normal


@kernel
def _backpropagate(
    input: Activations,
    incoming: Activations,
    result: Activations,
    mask: Floats,
    statistics: Floats,
    means: Floats,
) -> None:
    for t in range(input.shape[0]):
        for n in range(input.shape[1]):
            for c in range(input.shape[2]):
                value, masked = widened(input[t, n, c]), widened(incoming[t, n, c]) * mask[n, c]
                normal = (value - statistics[0, c]) * statistics[1, c]
                gradient = (masked - means[0, c] - normal * means[1, c]) * statistics[1, c]
                result[t, n, c] = stored_as(result, gradient if value > 0 else ZERO)
