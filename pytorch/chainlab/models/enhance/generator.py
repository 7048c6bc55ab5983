"""A non-causal WaveNet, and the postnet that cleans up after it. Waveforms are [batch, samples]."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.config.enhance import PostnetConfig, WavenetConfig
from chainlab.models.enhance.bands import OnBands
from chainlab.models.enhance.spectrum import (
    BACKGROUND_REACH,
    GAIN,
    ShortTimeFourier,
    gains,
    logs_and_contrast,
)

_HOPS_PER_WINDOW = 4


class Generator(nn.Module):
    def __init__(self, wavenet: WavenetConfig, postnet: PostnetConfig) -> None:
        super().__init__()
        on_spectrum = OnBands if wavenet.split_bands else OnFrames
        self.wavenet = OnSamples(wavenet) if wavenet.hop == 1 else on_spectrum(wavenet)
        self.postnet = Postnet(postnet)
        self.hop = wavenet.hop
        self.context = self.hop * math.ceil(
            (self.wavenet.context + self.postnet.context) / self.hop
        )
        """The samples on each side that an output depends on, in whole hops."""

    def forward(self, noisy: Tensor) -> Tensor:
        enhanced: Tensor = self.postnet(self.wavenet(noisy))
        return enhanced


class RowConv(nn.Conv2d):
    """A convolution in time on [batch, channels, 1, time]. Only in two dimensions does torch keep
    the channels last in memory, which is much the faster layout.
    """

    def __init__(self, before: int, after: int, kernel: int = 1, dilation: int = 1) -> None:
        reach = dilation * (kernel // 2)
        super().__init__(before, after, (1, kernel), padding=(0, reach), dilation=(1, dilation))

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.contiguous(memory_format=torch.channels_last))


class Wavenet(nn.Module):
    """Gated layers whose dilations double, with a residual path and a sum of skip paths."""

    def __init__(self, in_dim: int, out_dim: int, config: WavenetConfig) -> None:
        super().__init__()
        width, dilations = config.channels, config.dilations
        self.first = RowConv(in_dim, width, 3)
        self.gates = nn.ModuleList(RowConv(width, 2 * width, 3, each) for each in dilations)
        self.skips = nn.ModuleList(RowConv(width, width) for _ in dilations)
        self.residuals = nn.ModuleList(RowConv(width, width) for _ in dilations[:-1])
        self.last = nn.Sequential(
            nn.ReLU(), RowConv(width, width), nn.ReLU(), _silent(RowConv(width, out_dim))
        )
        self.context = 1 + sum(dilations)

    def forward(self, input: Tensor) -> Tensor:
        hidden, total = self.first(input), 0
        for gate, skip, residual in zip(
            self.gates, self.skips, [*self.residuals, None], strict=True
        ):
            signal, opening = gate(hidden).chunk(2, 1)
            gated = torch.tanh(signal) * torch.sigmoid(opening)
            total = total + skip(gated)
            hidden = hidden + residual(gated) if residual else hidden
        output: Tensor = self.last(total)
        return output


class OnSamples(Wavenet):
    """As published: a step for every sample. It predicts what to add to its input."""

    def __init__(self, config: WavenetConfig) -> None:
        super().__init__(1, 1, config)

    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(GAIN * input[:, None, None]).flatten(1) / GAIN


class OnFrames(Wavenet):
    """A step for every `hop` samples, and so within a CPU's reach: from a short-time spectrum's log
    magnitudes, it predicts a gain for each bin.
    """

    def __init__(self, config: WavenetConfig) -> None:
        size = _HOPS_PER_WINDOW * config.hop
        super().__init__(2 * (size // 2 + 1), 2 * (size // 2 + 1), config)
        self.hop, self.context = config.hop, self.context * config.hop + size + BACKGROUND_REACH
        self.fourier = ShortTimeFourier(torch.hann_window(size), config.hop)

    def forward(self, input: Tensor) -> Tensor:
        spectrum = self.fourier(GAIN * input)
        logs, contrast = logs_and_contrast(spectrum, self.hop)
        both = torch.cat([logs, contrast], 1)[:, :, None]
        offset, slope = super().forward(both)[:, :, 0].float().chunk(2, 1)
        masked = spectrum * gains(offset, slope, contrast)[:, None]
        return self.fourier.inverse(masked, input.shape[1]) / GAIN


class Postnet(nn.Module):
    """Plain convolutions with tanh. Until it is trained, it changes nothing."""

    def __init__(self, config: PostnetConfig) -> None:
        super().__init__()
        widths = [1] + [config.channels] * config.layers
        self.layers = nn.ModuleList(RowConv(a, b, config.kernel_size) for a, b in pairwise(widths))
        self.last = _silent(RowConv(config.channels, 1))
        self.context = config.layers * (config.kernel_size // 2)

    def forward(self, input: Tensor) -> Tensor:
        hidden = GAIN * input[:, None, None]
        for layer in self.layers:
            hidden = functional.tanh(layer(hidden))
        correction: Tensor = self.last(hidden).flatten(1)
        return input + correction / GAIN


def _silent(layer: RowConv) -> RowConv:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
