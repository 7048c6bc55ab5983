"""Between Kaldi's high-resolution MFCCs and the log mel energies that they came from."""

import math
from functools import cache

import torch
from torch import Tensor

_LIFTER = 22


@cache
def bands_to_cepstra(dim: int) -> Tensor:
    """Multiplies rows of bands. It can be inverted, as no coefficient is dropped."""
    order = torch.arange(dim, dtype=torch.float64)
    cosines = torch.cos(math.pi / dim * (order[:, None] + 0.5) * order)
    lifter = 1 + _LIFTER / 2 * torch.sin(math.pi * order / _LIFTER)
    return cosines / cosines.square().sum(0).sqrt() * lifter


@cache
def cepstra_to_bands(dim: int) -> Tensor:
    return bands_to_cepstra(dim).inverse()
