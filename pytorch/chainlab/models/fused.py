"""ReLU, batch norm, dropout and bypass as one operation, for training on the CPU.

As separate operations they pass over a layer's activations some fourteen times in a step, which
takes as long as the layer's matrix products. These kernels pass four times. Sums are kept per
frame, so the result does not depend on how the frames are divided among threads.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from chainlab.kernels.compilation import kernel
from chainlab.kernels.team import share_out

Floats = NDArray[np.float32]
_ZERO = np.float32(0)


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
        norm: Any,
        mask: Tensor,
        frames: slice,
        scale: float,
    ) -> Tensor:
        input = input.contiguous()
        mean, square = _means(_sum_moments, input)
        variance = (square - mean**2).clamp_(min=0)
        count = input.shape[0] * input.shape[1]
        norm.running_mean.lerp_(mean.float(), norm.momentum)
        norm.running_var.lerp_((variance * count / (count - 1)).float(), norm.momentum)
        norm.num_batches_tracked += 1

        statistics = torch.stack([mean, (variance + norm.eps).rsqrt()]).float()
        added = input if bypass is None else bypass[frames].contiguous()
        output = torch.empty_like(input)
        factor = np.float32(0 if bypass is None else scale)
        _over_frames(_normalise, [input, added, output], mask.numpy(), statistics.numpy(), factor)
        ctx.save_for_backward(input, mask, statistics)
        ctx.bypass = None if bypass is None else (bypass.shape, frames, scale)
        return output

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, incoming: Tensor) -> tuple[Tensor | None, ...]:
        input, mask, statistics = ctx.saved_tensors
        incoming, constants = incoming.contiguous(), (mask.numpy(), statistics.numpy())
        means = _means(_sum_gradients, input, incoming, constants=constants).float()
        gradient, bypass_gradient = torch.empty_like(input), None
        _over_frames(_backpropagate, [input, incoming, gradient], *constants, means.numpy())
        if ctx.bypass:
            shape, frames, scale = ctx.bypass
            bypass_gradient = incoming.new_zeros(shape)
            torch.mul(incoming, scale, out=bypass_gradient[frames])
        return gradient, bypass_gradient, None, None, None, None


def _means(
    add_up: Callable[..., None], *tensors: Tensor, constants: tuple[Floats, ...] = ()
) -> Tensor:
    """[2, channels]: the means over frames and sequences of the two terms that `add_up` sums."""
    frames, sequences, channels = tensors[0].shape
    sums = torch.zeros(frames, 2, channels, dtype=torch.float32)
    _over_frames(add_up, [*tensors, sums], *constants)
    return sums.double().sum(0) / (frames * sequences)


def _over_frames(run: Callable[..., None], by_frame: list[Tensor], *constants: object) -> None:
    """Give each thread a stretch of the frames."""
    arrays = [tensor.detach().numpy() for tensor in by_frame]
    threads = torch.get_num_threads()
    stretch = -(-len(arrays[0]) // threads)

    def work(starts: Iterator[int]) -> None:
        for start in starts:
            run(*(array[start : start + stretch] for array in arrays), *constants)

    share_out(range(0, len(arrays[0]), stretch), work, limit=threads)


@kernel
def _sum_moments(input: Floats, sums: Floats) -> None:
    for t in range(input.shape[0]):
        for n in range(input.shape[1]):
            for c in range(input.shape[2]):
                active = _ZERO if input[t, n, c] < 0 else input[t, n, c]  # keeps a NaN
                sums[t, 0, c] += active
                sums[t, 1, c] += active * active


@kernel
def _normalise(
    input: Floats, bypass: Floats, output: Floats, mask: Floats, statistics: Floats, scale: float
) -> None:
    for t in range(input.shape[0]):
        for n in range(input.shape[1]):
            for c in range(input.shape[2]):
                normal = (max(input[t, n, c], _ZERO) - statistics[0, c]) * statistics[1, c]
                output[t, n, c] = normal * mask[n, c] + scale * bypass[t, n, c]


@kernel
def _sum_gradients(
    input: Floats, incoming: Floats, sums: Floats, mask: Floats, statistics: Floats
) -> None:
    for t in range(input.shape[0]):
        for n in range(input.shape[1]):
            for c in range(input.shape[2]):
                normal = (max(input[t, n, c], _ZERO) - statistics[0, c]) * statistics[1, c]
                masked = incoming[t, n, c] * mask[n, c]
                sums[t, 0, c] += masked
                sums[t, 1, c] += masked * normal


@kernel
def _backpropagate(
    input: Floats, incoming: Floats, result: Floats, mask: Floats, statistics: Floats, means: Floats
) -> None:
    for t in range(input.shape[0]):
        for n in range(input.shape[1]):
            for c in range(input.shape[2]):
                normal = (input[t, n, c] - statistics[0, c]) * statistics[1, c]
                centred = incoming[t, n, c] * mask[n, c] - means[0, c] - normal * means[1, c]
                gradient = centred * statistics[1, c]
                result[t, n, c] = gradient if input[t, n, c] > 0 else _ZERO
