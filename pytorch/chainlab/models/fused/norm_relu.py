"""The DFCNN's batch norm, ReLU and padding mask.

torch's own are slow on maps of few channels, which leave its vectors part empty. These kernels
take all the bins of a frame as one long row, with each channel's constants repeated along it.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from chainlab.kernels.compilation import inlined, kernel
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


def norm_relu(maps: Tensor, norm: nn.BatchNorm1d, mask: Tensor) -> Tensor:
    """`relu(norm(maps)) * mask` in training mode. Maps are [sequences, frames, bins, channels]."""
    output: Tensor = _NormRelu.apply(maps, norm.weight, norm.bias, norm, mask)
    return output


class _NormRelu(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, maps: Tensor, weight: Tensor, bias: Tensor, norm: nn.BatchNorm1d, mask: Tensor
    ) -> Tensor:
        bins, count = maps.shape[2], maps.shape[:3].numel()
        rows, mask = maps.contiguous().flatten(2), mask.flatten(1).float()
        moments = column_means(_sum_moments, [rows]).view(2, bins, -1).mean(1)
        statistics = track_statistics(norm, moments, count)
        constants = torch.stack([*statistics, weight, bias]).repeat(1, bins)
        output = maps.new_empty(maps.shape)
        run_pass(_activate, [rows, mask, output.flatten(2)], constants.numpy())
        ctx.save_for_backward(rows, mask, constants)
        return output

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, incoming: Tensor) -> tuple[Tensor | None, ...]:
        rows, mask, constants = ctx.saved_tensors
        bins, count = incoming.shape[2], incoming.shape[:3].numel()
        tensors = [rows, mask, incoming.contiguous().flatten(2)]
        by_column = column_means(_sum_gradients, tensors, constants.numpy())
        means = by_column.view(2, bins, -1).mean(1).float()
        gradient = torch.empty_like(rows)
        repeated = means.repeat(1, bins).numpy()
        run_pass(_backpropagate, [*tensors, gradient], constants.numpy(), repeated)
        bias_gradient, weight_gradient = means * count
        return gradient.view(incoming.shape), weight_gradient, bias_gradient, None, None


@inlined
def _normalised(value: np.float32, constants: Floats, c: int) -> tuple[np.float32, np.float32]:
    """Before and after the norm's own weight and bias."""
    normal = (value - constants[0, c]) * constants[1, c]
    return normal, normal * constants[2, c] + constants[3, c]


@kernel
def _sum_moments(rows: Activations, sums: Floats) -> None:
    for n in range(rows.shape[0]):
        for t in range(rows.shape[1]):
            for c in range(rows.shape[2]):
                value = widened(rows[n, t, c])
                sums[n, 0, c] += value
                sums[n, 1, c] += value * value


@kernel
def _activate(rows: Activations, mask: Floats, output: Activations, constants: Floats) -> None:
    for n in range(rows.shape[0]):
        for t in range(rows.shape[1]):
            kept = mask[n, t]
            for c in range(rows.shape[2]):
                _, scaled = _normalised(widened(rows[n, t, c]), constants, c)
                output[n, t, c] = stored_as(
                    output, ZERO if scaled < 0 else scaled * kept
                )  # keeps a NaN


@kernel
def _sum_gradients(
    rows: Activations, mask: Floats, incoming: Activations, sums: Floats, constants: Floats
) -> None:
    for n in range(rows.shape[0]):
        for t in range(rows.shape[1]):
            kept = mask[n, t]
            for c in range(rows.shape[2]):
                normal, scaled = _normalised(widened(rows[n, t, c]), constants, c)
                passed = widened(incoming[n, t, c]) * (kept if scaled > 0 else ZERO)
                sums[n, 0, c] += passed
                sums[n, 1, c] += passed * normal


@kernel
def _backpropagate(
    rows: Activations,
    mask: Floats,
    incoming: Activations,
    result: Activations,
    constants: Floats,
    means: Floats,
) -> None:
    for n in range(rows.shape[0]):
        for t in range(rows.shape[1]):
            kept = mask[n, t]
            for c in range(rows.shape[2]):
                normal, scaled = _normalised(widened(rows[n, t, c]), constants, c)
                passed = widened(incoming[n, t, c]) * (kept if scaled > 0 else ZERO)
                centred = passed - means[0, c] - normal * means[1, c]
                result[n, t, c] = stored_as(result, centred * constants[1, c] * constants[2, c])
