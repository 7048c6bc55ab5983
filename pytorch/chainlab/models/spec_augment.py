"""SpecAugment (Park et al., 2019): random bands and stretches of time give way to their mean."""

import math
from functools import cache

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
    is_cepstral = front_end.is_cepstral
    if is_cepstral:
        to_bands, to_cepstra = _transforms(features.shape[2], features.device, features.dtype)
    with torch.autocast(features.device.type, enabled=False):
        bands = features @ to_bands if is_cepstral else features
        bands = mask_bands(bands, config, front_end.frames_per_second)
        return bands @ to_cepstra if is_cepstral else bands


@cache
def _transforms(dim: int, device: torch.device, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Kept, since a copy to a GPU waits for it."""
    return cepstra_to_bands(dim).to(device, dtype), bands_to_cepstra(dim).to(device, dtype)


def mask_bands(bands: Tensor, config: SpecAugmentConfig, frames_per_second: float) -> Tensor:
    """Warp, equalise and mask [sequences, frames, bands]."""
    bands = perturb_bands(bands, config)
    time_masks = config.time_masks_per_second * bands.shape[1] / frames_per_second
    in_time = _spans(bands, 1, time_masks, config.max_frames)
    in_frequency = _spans(bands, 2, config.band_masks, config.max_bands)
    masked = in_time[:, :, None] | in_frequency[:, None, :]
    return torch.where(masked, bands.mean(1, keepdim=True), bands)


def _spans(bands: Tensor, axis: int, mean_count: float, max_width: int) -> Tensor:
    """[sequences, the length of `axis`]: true within `mean_count` spans a sequence, on average."""
    shape, length, device = (len(bands), math.ceil(mean_count), 1), bands.shape[axis], bands.device
    is_used = torch.rand(shape, device=device) * shape[1] < mean_count
    widths = torch.randint(min(max_width, length) + 1, shape, device=device) * is_used
    starts = (torch.rand(shape, device=device) * (length - widths + 1)).long()
    places = torch.arange(length, device=device)
    return ((starts <= places) & (places < starts + widths)).any(1)
