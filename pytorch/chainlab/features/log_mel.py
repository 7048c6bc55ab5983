"""Log mel energies, computed in Python."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.distortion import Signal
from chainlab.features.front_end import WINDOW_MS, ChoosableFrontEnd, Frames, in_samples

# About the power of 16-bit audio's rounding, so that digital silence is no outlier.
POWER_FLOOR = 1e-7


def mel_filters(bins: int, bands: int, sample_rate: int) -> NDArray[np.float32]:
    """[bins, bands]: triangles that are evenly spaced on the mel scale, up to the last bin."""
    mels = np.log1p(np.linspace(0, sample_rate / 2, bins) / 700)
    edges = np.linspace(0, mels[-1], bands + 2)
    heights = 1 - np.abs(mels[:, None] - edges[1:-1]) / edges[1]
    return np.asarray(heights.clip(min=0), np.float32)


class LogMel(ChoosableFrontEnd):
    """Its frames lie where Kaldi's do: the first begins with the audio, and none is padded."""

    window: int

    def __init__(self, sample_rate: int, dim: int, frame_shift_ms: int) -> None:
        self.sample_rate, self.dim = sample_rate, dim
        self.hop = in_samples(frame_shift_ms, sample_rate)
        self.window = max(in_samples(WINDOW_MS, sample_rate), self.hop)
        # Twice as many bins as the window needs, or the narrowest bands would fall between two.
        self._filters = mel_filters(self.window + 1, dim, sample_rate)
        self._taper = np.hanning(self.window + 1)[:-1].astype(np.float32)

    @classmethod
    def create(cls, sample_rate: int, dim: int, frame_shift_ms: int) -> Self:
        return cls(sample_rate, dim, frame_shift_ms)

    def settings(self) -> dict[str, Any]:
        return {"dim": self.dim, "frame_shift_ms": self.frame_shift_ms}

    def compute(self, utterances: Iterable[Signal]) -> Iterator[Frames]:
        return map(self._frames, utterances)

    def _frames(self, samples: Signal) -> Frames:
        if len(samples) < self.window:
            return np.zeros((0, self.dim), np.float32)
        windows = np.lib.stride_tricks.sliding_window_view(samples, self.window)[:: self.hop]
        spectra = np.fft.rfft(windows.astype(np.float32) * self._taper, 2 * self.window)
        logs: Frames = np.log((spectra.real**2 + spectra.imag**2) @ self._filters + POWER_FLOOR)
        return logs
