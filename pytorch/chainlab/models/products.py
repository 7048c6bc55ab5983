"""Matrix products at the speed that the processor allows."""

import torch
from torch import Tensor
from torch.compiler import is_compiling
from torch.nn import functional

# torch's products go to MKL, which leaves AVX-512 unused on AMD's processors and so runs at under
# half their speed. Its convolutions go to oneDNN, which uses it. With AVX2, MKL is the faster.
# A timing could choose more finely, but then two runs on one machine might round differently.
_CONVOLUTION_IS_FASTER = torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `functional.linear`."""
    if is_compiling() or not (_CONVOLUTION_IS_FASTER and input.is_cpu and input.numel()):
        return functional.linear(input, weight, bias)
    # One row of pixels, with the channels last in memory: none of these views copies.
    pixels = input.reshape(1, 1, -1, input.shape[-1]).permute(0, 3, 1, 2)
    # Dilating a 1 × 1 kernel changes nothing, but keeps a single thread from going back to MKL.
    output = functional.conv2d(pixels, weight[:, None, None].permute(0, 3, 1, 2), bias, dilation=2)
    return output.permute(0, 2, 3, 1).reshape(*input.shape[:-1], len(weight))
