"""A non-causal WaveNet, and the postnet that cleans up after it. Waveforms are [batch, samples]."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.config.enhance import PostnetConfig, WavenetConfig

# Speech is far below full scale, where a tanh would be a straight line.
_GAIN = 16.0
_HOPS_PER_WINDOW = 4
_BACKGROUND_REACH = 8192  # samples on each side


class Generator(nn.Module):
    def __init__(self, wavenet: WavenetConfig, postnet: PostnetConfig) -> None:
        super().__init__()
        self.wavenet = OnSamples(wavenet) if wavenet.hop == 1 else OnFrames(wavenet)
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
        width = config.channels
        dilations = [2**layer for layer in range(config.layers)] * config.stacks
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
        return input + super().forward(_GAIN * input[:, None, None]).flatten(1) / _GAIN


class OnFrames(Wavenet):
    """A step for every `hop` samples, and so within a CPU's reach: from a short-time spectrum's log
    magnitudes, it predicts a gain for each bin.

    How far a bin stands above its own background tells speech from noises that training never had.
    The layers are narrower than the spectrum and would blur that, so it also goes round them: they
    predict an offset and a slope for it.
    """

    window: Tensor

    def __init__(self, config: WavenetConfig) -> None:
        size = _HOPS_PER_WINDOW * config.hop
        super().__init__(2 * (size // 2 + 1), 2 * (size // 2 + 1), config)
        self.hop, self.context = config.hop, self.context * config.hop + size + _BACKGROUND_REACH
        self.register_buffer("window", torch.hann_window(size), persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        framing = (len(self.window), self.hop, len(self.window), self.window)
        spectrum = torch.stft(_GAIN * input, *framing, pad_mode="constant", return_complex=True)
        logs = torch.log(torch.view_as_real(spectrum).square().sum(3) + 1e-4) / 4
        contrast = 2 * (logs - _moving_mean(logs, _BACKGROUND_REACH // self.hop))
        both = torch.cat([logs, contrast], 1)[:, :, None]
        offset, slope = super().forward(both)[:, :, 0].float().chunk(2, 1)
        gains = 2 * torch.sigmoid(offset + slope * contrast)
        return torch.istft(spectrum * gains, *framing, length=input.shape[1]) / _GAIN


class Postnet(nn.Module):
    """Plain convolutions with tanh. Until it is trained, it changes nothing."""

    def __init__(self, config: PostnetConfig) -> None:
        super().__init__()
        widths = [1] + [config.channels] * config.layers
        self.layers = nn.ModuleList(RowConv(a, b, config.kernel_size) for a, b in pairwise(widths))
        self.last = _silent(RowConv(config.channels, 1))
        self.context = config.layers * (config.kernel_size // 2)

    def forward(self, input: Tensor) -> Tensor:
        hidden = _GAIN * input[:, None, None]
        for layer in self.layers:
            hidden = functional.tanh(layer(hidden))
        correction: Tensor = self.last(hidden).flatten(1)
        return input + correction / _GAIN


def _moving_mean(values: Tensor, reach: int) -> Tensor:
    """Along the last axis, over what there is within `reach`."""
    sums = functional.pad(values, (1, 0)).cumsum(-1, dtype=torch.float64)
    places = torch.arange(values.shape[-1], device=values.device)
    start, end = (places - reach).clamp(min=0), (places + reach + 1).clamp(max=len(places))
    return (sums[..., end] - sums[..., start]).to(values.dtype) / (end - start)


def _silent(layer: RowConv) -> RowConv:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
