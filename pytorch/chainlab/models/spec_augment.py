"""SpecAugment (Park et al., 2019): random bands and stretches of time give way to their mean."""

import math

import torch
from torch import Tensor

from chainlab.config.training import SpecAugmentConfig
from chainlab.features.cepstra import bands_to_cepstra, cepstra_to_bands

_FRAMES_PER_SECOND = 100


def mask_cepstra(cepstra: Tensor, config: SpecAugmentConfig) -> Tensor:
    """For [sequences, frames, dim] of MFCCs that keep as many coefficients as there are bands."""
    if not (config.band_masks or config.time_masks_per_second):
        return cepstra
    dim = cepstra.shape[2]
    with torch.autocast(cepstra.device.type, enabled=False):
        bands = mask_bands(cepstra @ cepstra_to_bands(dim).to(cepstra), config)
        return bands @ bands_to_cepstra(dim).to(bands)


def mask_bands(bands: Tensor, config: SpecAugmentConfig) -> Tensor:
    sequences, frames, dim = bands.shape
    time_masks = config.time_masks_per_second * frames / _FRAMES_PER_SECOND
    in_time = _spans(sequences, frames, time_masks, config.max_frames).to(bands.device)
    in_frequency = _spans(sequences, dim, config.band_masks, config.max_bands).to(bands.device)
    masked = in_time[:, :, None] | in_frequency[:, None, :]
    return torch.where(masked, bands.mean(1, keepdim=True), bands)


def _spans(sequences: int, length: int, mean_count: float, max_width: int) -> Tensor:
    """[sequences, length]: true within `mean_count` spans a sequence, on average."""
    shape = (sequences, math.ceil(mean_count), 1)
    is_used = torch.rand(shape) * shape[1] < mean_count
    widths = torch.randint(min(max_width, length) + 1, shape) * is_used
    starts = (torch.rand(shape) * (length - widths + 1)).long()
    places = torch.arange(length)
    return ((starts <= places) & (places < starts + widths)).any(1)
