"""Between Kaldi's high-resolution MFCCs and the log mel energies that they came from."""

from functools import cache

import torch
from torch import Tensor

from chainlab.features.cepstra import liftered_cosines

_LIFTER = 22


@cache
def bands_to_cepstra(dim: int) -> Tensor:
    """Multiplies rows of bands. It can be inverted, as no coefficient is dropped."""
    return torch.from_numpy(liftered_cosines(dim, dim, _LIFTER))


@cache
def cepstra_to_bands(dim: int) -> Tensor:
    return bands_to_cepstra(dim).inverse()
