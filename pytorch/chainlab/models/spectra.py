"""Spectra of waveforms. They are modules, so that an exported network can carry its own."""

import math
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.audio.distortion import Signal
from chainlab.features.front_end import WINDOW_MS, Frames, FrontEnd, in_samples
from chainlab.features.log_mel import POWER_FLOOR, mel_filters

_FRAME_SHIFT_MS = 10


def frame_mask(lengths: Tensor, frames: int) -> Tensor:
    """[sequences, frames]: true where a sequence is not padding."""
    return torch.arange(frames, device=lengths.device) < lengths[:, None]


class Spectra(nn.Module, FrontEnd):
    """Log spectra of 25 ms every 10 ms, each utterance's with a mean of 0 and a variance of 1.

    With `bands` they are mel bands, and each has its own mean removed, and with it the microphone's
    colour. Without, they are the FFT's bins below the Nyquist frequency, which share one mean.
    """

    basis: Tensor
    filters: Tensor

    def __init__(self, sample_rate: int, bands: int | None) -> None:
        super().__init__()
        self.sample_rate, self.hop = sample_rate, in_samples(_FRAME_SHIFT_MS, sample_rate)
        width = round(sample_rate * (WINDOW_MS / 1000))
        # Twice as many bins under mel bands, or the narrowest would fall between two.
        size = 2 * width if bands else width
        turns = torch.outer(torch.arange(size // 2 + 1), torch.arange(width)) % size / size
        waves = torch.cat([torch.cos(2 * math.pi * turns), torch.sin(2 * math.pi * turns)])
        bins = size // 2 + 1
        filters = torch.eye(bins, bins - 1)
        if bands:
            filters = torch.from_numpy(mel_filters(bins, bands, sample_rate))
        self.register_buffer("basis", (waves * torch.hann_window(width))[:, None], persistent=False)
        self.register_buffer("filters", filters, persistent=False)
        self.dim, self._by_band = filters.shape[1], bool(bands)

    def forward(self, samples: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """From [sequences, samples] to [sequences, frames, dim], and each sequence's frames."""
        width = self.basis.shape[2]
        padded = functional.pad(
            samples * frame_mask(lengths, samples.shape[1]), (width // 2, width)
        )
        cosines, sines = functional.conv1d(padded[:, None], self.basis, stride=self.hop).chunk(2, 1)
        logs = torch.log((cosines**2 + sines**2).transpose(1, 2) @ self.filters + POWER_FLOOR)
        frames = (lengths + self.hop - 1) // self.hop
        mask, count = frame_mask(frames, logs.shape[1])[..., None], frames.view(-1, 1, 1)
        means = (logs * mask).sum(1, keepdim=True) / count
        centred = (logs - (means if self._by_band else means.mean(2, keepdim=True))) * mask
        variance = centred.square().sum((1, 2), keepdim=True) / (count * self.dim)
        return centred / torch.sqrt(variance + 0.01), frames

    def compute(self, utterances: Iterable[Signal]) -> Iterator[Frames]:
        return (self.of(torch.tensor(each, dtype=torch.float32)).numpy() for each in utterances)

    @torch.no_grad()
    def of(self, samples: Tensor) -> Tensor:
        """For one utterance."""
        spectra, frames = self(samples[None], torch.tensor([len(samples)], device=samples.device))
        return torch.as_tensor(spectra[0, : frames[0]])


def log_power(waveform: Tensor, size: int, hop: int, filters: Tensor | None = None) -> Tensor:
    """[batch, bins, frames], for waveforms of about unit power. 40 dB below that is the floor."""
    window = torch.hann_window(size, device=waveform.device)
    spectrum = torch.stft(
        waveform, size, hop, window=window, pad_mode="constant", return_complex=True
    )
    power = (spectrum.real**2 + spectrum.imag**2) / window.square().sum()
    return torch.log((power if filters is None else filters @ power) + 1e-4)
