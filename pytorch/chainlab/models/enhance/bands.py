"""Dilated convolutions in time, with the same weights for every band of a spectrum.

What is learnt in one band then serves in all, so this needs far less training than a network that
reads the spectrum whole. Splitting it so is from Luo and Yu's band-split RNN (arXiv 2209.15174).
Hidden layers are [batch, frames, bands, channels].
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.config.enhance import WavenetConfig
from chainlab.models.enhance.spectrum import (
    BACKGROUND_REACH,
    GAIN,
    ShortTimeFourier,
    gains,
    logs_and_contrast,
)

# From the lowest up: sixteenths of the spectrum, and the width of their bands, in 64ths of it.
# Speech has most of its power and its clearest harmonics low down, so the bands are narrow there.
_REGIONS = ((3, 1), (4, 2), (9, 4))
_SUMMARY_PER_BAND, _SUMMARY = 8, 64


class OnBands(nn.Module):
    """It predicts a gain for each bin. Until it is trained, it changes nothing."""

    def __init__(self, config: WavenetConfig) -> None:
        super().__init__()
        self.hop, channels = config.hop, config.channels
        self._bins = [self.hop * share // 16 for share, _ in _REGIONS]
        widths = [max(1, self.hop * width // 64) for _, width in _REGIONS]
        self._bands = [bins // width for bins, width in zip(self._bins, widths, strict=True)]
        bands, dilations = sum(self._bands), config.dilations
        self.first = nn.ModuleList(nn.Linear(2 * width, channels) for width in widths)
        self.places = nn.Parameter(0.1 * torch.randn(bands * channels))  # flat: not for Muon
        self.layers = nn.Sequential(
            *(_Layer(number, each, bands, channels) for number, each in enumerate(dilations)),
            nn.LayerNorm(channels),
        )
        self.last = nn.ModuleList(nn.Linear(channels, 2 * width) for width in widths)
        for parameter in self.last.parameters():
            nn.init.zeros_(parameter)
        self.context = (sum(dilations) + 2) * self.hop + BACKGROUND_REACH
        self.fourier = ShortTimeFourier(torch.hann_window(2 * self.hop).sqrt(), self.hop)

    def forward(self, input: Tensor) -> Tensor:
        padded = functional.pad(GAIN * input, (0, self.hop))  # so that two windows cover the end
        spectrum = self.fourier(padded)
        logs, contrast = logs_and_contrast(spectrum[:, :, :-1], self.hop)
        hidden = self._to_bands(torch.stack([logs.mT, contrast.mT], 3))
        hidden = self.layers(hidden + self.places.view(hidden.shape[2:]).to(hidden.dtype))
        offset, slope = self._to_bins(hidden).float().permute(3, 0, 2, 1)
        mask = gains(offset, slope, contrast)
        mask = torch.cat([mask, mask[:, -1:]], 1)  # the odd bin at the top follows its neighbour
        return self.fourier.inverse(spectrum * mask[:, None], input.shape[1]) / GAIN

    def _to_bands(self, bins: Tensor) -> Tensor:
        """From [batch, frames, bins, 2]."""
        regions = zip(self.first, bins.split(self._bins, 2), self._bands, strict=True)
        leading = bins.shape[:2]
        return torch.cat([layer(each.reshape(*leading, n, -1)) for layer, each, n in regions], 2)

    def _to_bins(self, hidden: Tensor) -> Tensor:
        regions = zip(self.last, hidden.split(self._bands, 2), strict=True)
        return torch.cat([layer(each).view(*each.shape[:2], -1, 2) for layer, each in regions], 2)


class _Layer(nn.Module):
    """Each band hears of others, by turns its neighbours and all, and then of other frames."""

    def __init__(self, number: int, dilation: int, bands: int, channels: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        apart = 2 ** (number % 3)
        self.across_bands = (
            _WholeSpectrum(bands, channels)
            if number % 2
            else _Conv(channels, channels, (1, 3), padding=(0, apart), dilation=(1, apart))
        )
        self.across_time = nn.Sequential(
            _Conv(channels, 2 * channels, (3, 1), padding=(dilation, 0), dilation=(dilation, 1)),
            nn.ReLU(),
            nn.Linear(2 * channels, channels),
        )

    def forward(self, hidden: Tensor) -> Tensor:
        normal = self.norm(hidden)
        change: Tensor = self.across_time(normal + self.across_bands(normal))
        return hidden + change


class _WholeSpectrum(nn.Sequential):
    def __init__(self, bands: int, channels: int) -> None:
        super().__init__(
            nn.Linear(channels, _SUMMARY_PER_BAND),
            nn.Flatten(2),
            nn.Linear(bands * _SUMMARY_PER_BAND, _SUMMARY),
            nn.ReLU(),
            nn.Linear(_SUMMARY, bands * _SUMMARY_PER_BAND),
            nn.Unflatten(2, (bands, _SUMMARY_PER_BAND)),
            nn.Linear(_SUMMARY_PER_BAND, channels),
        )


class _Conv(nn.Conv2d):
    """With the channels last, where they also are in memory."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
