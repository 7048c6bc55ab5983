"""Passes of a kernel over tensors of three axes, of which the threads share out the first."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor

from chainlab.lfmmi.cpu.threads import run_in_threads

Floats = NDArray[np.float32]
Activations = NDArray[Any]
"""Of float32, or of uint16 that hold bfloat16. Kernels go through `widened` and `stored_as`."""
ZERO = np.float32(0)
_BITS = ir.IntType(32)


@intrinsic
def widened(_: Any, value: Any) -> tuple[Any, Callable[..., Any]]:
    """An item of `Activations` as a float32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if value == types.float32:
            return arguments[0]
        bits = builder.shl(builder.zext(arguments[0], _BITS), _BITS(16))
        return builder.bitcast(bits, ir.FloatType())

    return types.float32(value), emit


@intrinsic
def stored_as(_: Any, array: Any, value: Any) -> tuple[Any, Callable[..., Any]]:
    """A float32 as an item of `array`, rounded to the nearest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if array.dtype == types.float32:
            return arguments[1]
        bits = builder.add(builder.bitcast(arguments[1], _BITS), _BITS(1 << 15))
        return builder.trunc(builder.lshr(bits, _BITS(16)), ir.IntType(16))

    return array.dtype(array, types.float32), emit


def run_pass(run: Callable[..., None], tensors: list[Tensor], *constants: object) -> None:
    plain = (x.view(torch.uint16) if x.dtype == torch.bfloat16 else x for x in tensors)
    arrays = [tensor.detach().numpy() for tensor in plain]
    threads = torch.get_num_threads()
    stretch = -(-len(arrays[0]) // threads)

    def work(starts: Iterator[int]) -> None:
        for start in starts:
            run(*(array[start : start + stretch] for array in arrays), *constants)

    run_in_threads(range(0, len(arrays[0]), stretch), work, limit=threads)


def column_means(add_up: Callable[..., None], tensors: list[Tensor], *constants: object) -> Tensor:
    """[2, columns]: the means over the first two axes of the two terms that `add_up` sums.

    Each place on the first axis has its own sums, so the number of threads changes nothing.
    """
    outer, inner, columns = tensors[0].shape
    sums = torch.zeros(outer, 2, columns, dtype=torch.float32)
    run_pass(add_up, [*tensors, sums], *constants)
    return sums.double().sum(0) / (outer * inner)


def track_statistics(norm: Any, moments: Tensor, count: int) -> Tensor:
    """From the means of x and x², update `norm`'s running statistics; return the mean and 1 / σ."""
    mean, square = moments
    variance = (square - mean**2).clamp_(min=0)
    norm.running_mean.lerp_(mean.float(), norm.momentum)
    norm.running_var.lerp_((variance * count / (count - 1)).float(), norm.momentum)
    norm.num_batches_tracked += 1
    return torch.stack([mean, (variance + norm.eps).rsqrt()]).float()
