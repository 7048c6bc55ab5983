"""SpecAugment (Park et al., 2019): random bands and stretches of time give way to their mean."""

import math

import torch
from torch import Tensor

from chainlab.config.training import SpecAugmentConfig
from chainlab.features.front_end import FrontEnd
from chainlab.models.band_perturbation import perturb_bands
from chainlab.models.cepstra import bands_to_cepstra, cepstra_to_bands


def mask_features(features: Tensor, config: SpecAugmentConfig, front_end: FrontEnd) -> Tensor:
    """For [sequences, frames, dim]. MFCCs must keep as many coefficients as there are bands."""
    masks = config.band_masks or config.time_masks_per_second
    if not (masks or config.frequency_warp or config.equaliser_db):
        return features
    dim, is_cepstral = features.shape[2], front_end.is_cepstral
    with torch.autocast(features.device.type, enabled=False):
        bands = features @ cepstra_to_bands(dim).to(features) if is_cepstral else features
        bands = _mask_bands(perturb_bands(bands, config), config, front_end.frames_per_second)
        return bands @ bands_to_cepstra(dim).to(bands) if is_cepstral else bands


def _mask_bands(bands: Tensor, config: SpecAugmentConfig, frames_per_second: float) -> Tensor:
    sequences, frames, dim = bands.shape
    time_masks = config.time_masks_per_second * frames / frames_per_second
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
