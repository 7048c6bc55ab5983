"""Tell clean speech from enhanced. Each gives its layers' outputs, and last its scores."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.features.log_mel import mel_filters
from chainlab.models.spectra import log_power

_RATES = 3
_MEL_BANDS, _MEL_FFT, _MEL_HOP = 80, 1024, 256


class Discriminators(nn.Module):
    """On the waveform at its own rate, at half and at a quarter; and on the mel spectrogram."""

    def __init__(self, channels: int, sample_rate: int) -> None:
        super().__init__()
        self.on_waveform = nn.ModuleList(OnWaveform(channels) for _ in range(_RATES))
        self.on_mels = OnMels(2 * channels, sample_rate)

    def forward(self, waveform: Tensor) -> list[list[Tensor]]:
        outputs, signal = [self.on_mels(waveform)], waveform[:, None]
        for discriminator in self.on_waveform:
            outputs.append(discriminator(signal))
            signal = functional.avg_pool1d(signal, 4, stride=2, padding=1)
        return outputs


class OnWaveform(nn.Module):
    """Grouped convolutions, each with a stride of 4."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        widths = [channels * factor for factor in (1, 4, 16, 64, 64)]
        strided = (nn.Conv1d(a, b, 41, 4, 20, groups=a // 4) for a, b in pairwise(widths))
        first, last = (
            nn.Conv1d(1, channels, 15, padding=7),
            nn.Conv1d(widths[-1], widths[-1], 5, padding=2),
        )
        self.layers = nn.ModuleList([first, *strided, last])
        self.verdict = nn.Conv1d(widths[-1], 1, 3, padding=1)

    def forward(self, hidden: Tensor) -> list[Tensor]:
        outputs = [hidden := functional.leaky_relu(layer(hidden), 0.2) for layer in self.layers]
        return [*outputs, self.verdict(hidden)]


class OnMels(nn.Module):
    """Two-dimensional convolutions with GLU, each halving the frames."""

    filters: Tensor

    def __init__(self, channels: int, sample_rate: int) -> None:
        super().__init__()
        filters = torch.from_numpy(mel_filters(_MEL_FFT // 2 + 1, _MEL_BANDS, sample_rate))
        self.register_buffer("filters", filters.T, persistent=False)
        self.layers = nn.ModuleList(
            nn.Conv2d(before, 2 * channels, (3, width), stride=(1, 2), padding=(1, width // 2))
            for before, width in zip([1] + [channels] * 3, (9, 8, 8, 6), strict=True)
        )
        self.verdict = nn.Conv2d(channels, 1, 3, padding=1)

    def forward(self, waveform: Tensor) -> list[Tensor]:
        hidden = log_power(waveform, _MEL_FFT, _MEL_HOP, self.filters)[:, None] / 4
        outputs = [hidden := functional.glu(layer(hidden), 1) for layer in self.layers]
        return [*outputs, self.verdict(hidden)]
