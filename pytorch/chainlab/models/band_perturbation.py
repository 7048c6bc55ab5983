"""Random changes to a spectrum, as if another speaker had spoken into another microphone."""

import math

import torch
from torch import Tensor

from chainlab.config.training import SpecAugmentConfig

_WARP_WAVES = 4
_EQUALISER_WAVES = 12
_LOG_ENERGY_PER_DB = math.log(10) / 10


def perturb_bands(bands: Tensor, config: SpecAugmentConfig) -> Tensor:
    """For [sequences, frames, bands] of log energies. A sequence's frames are all changed alike."""
    sequences, _, dim = bands.shape
    with bands.device:  # what is drawn on the host would have to be waited for
        if config.frequency_warp:
            bands = bands @ _warps(sequences, dim, config.frequency_warp).to(bands)
        if config.equaliser_db:
            decibels = config.equaliser_db * _curves(sequences, dim, _EQUALISER_WAVES)
            bands = bands + _LOG_ENERGY_PER_DB * decibels[:, None].to(bands)
    return bands


def _warps(sequences: int, dim: int, shift: float) -> Tensor:
    """[sequences, dim, dim]: each reads a spectrum a little above or below every band.

    It interpolates with cosines. Straight lines would blur the spectra, in training only.
    """
    centres, order = torch.arange(dim) + 0.5, torch.arange(dim)[:, None]
    # The lowest bands hold single harmonics, and hardly move with the length of the vocal tract.
    reach = torch.sin(math.pi * centres / dim).sqrt()
    places = centres + shift * reach * _curves(sequences, dim, _WARP_WAVES)
    plain, warped = (torch.cos(math.pi / dim * order * at) for at in (centres, places[:, None]))
    return (plain.T / plain.square().sum(1)) @ warped


def _curves(sequences: int, dim: int, waves: int) -> Tensor:
    """[sequences, dim]: smooth random curves, whose mean square is 1."""
    order = torch.arange(waves)[:, None]
    cosines = torch.cos(math.pi / dim * order * (torch.arange(dim) + 0.5)) / (1 + order).sqrt()
    return torch.randn(sequences, waves) @ cosines / (cosines.square().sum() / dim).sqrt()
