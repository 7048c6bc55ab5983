"""Log mel energies, computed in Python."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import torch

from chainlab.audio.distortion import Signal
from chainlab.features.front_end import WINDOW_MS, ChoosableFrontEnd, Frames, in_samples
from chainlab.features.spectra import POWER_FLOOR, mel_filters


class LogMel(ChoosableFrontEnd):
    """Its frames lie where Kaldi's do: the first begins with the audio, and none is padded."""

    window: int

    def __init__(self, sample_rate: int, dim: int, frame_shift_ms: int) -> None:
        self.sample_rate, self.dim = sample_rate, dim
        self.hop = in_samples(frame_shift_ms, sample_rate)
        self.window = max(in_samples(WINDOW_MS, sample_rate), self.hop)
        # Twice as many bins as the window needs, or the narrowest bands would fall between two.
        self._filters = mel_filters(self.window + 1, dim, sample_rate)
        self._taper = torch.hann_window(self.window)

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
        windows = torch.tensor(samples, dtype=torch.float32).unfold(0, self.window, self.hop)
        power = torch.fft.rfft(windows * self._taper, 2 * self.window).abs().square()
        return torch.log(power @ self._filters + POWER_FLOOR).numpy()
