"""What training, recognition and the exports ask of a front end."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import FULL_SCALE

Frames = NDArray[np.floating]
"""[frames, dim]"""

WINDOW_MS = 25
_KEPT_NOISE = 500_000


class FrontEnd(ABC):
    """Turns samples within ±1 into frames. The same samples always give the same frames."""

    sample_rate: int
    dim: int
    hop: int
    """Samples from one frame to the next."""
    window: int | None = None
    """Frame t depends on this many samples from t × hop. None if it depends on the whole input."""
    is_cepstral: ClassVar[bool] = False
    """Whether a frame is a transform of mel bands, which what works on bands must undo."""
    kaldi_options: Sequence[str] | None = None
    """With which `compute-mfcc-feats` gives these frames. None if Kaldi cannot compute them."""

    @property
    def frames_per_second(self) -> float:
        return self.sample_rate / self.hop

    @property
    def frame_shift_ms(self) -> int:
        return round(1000 / self.frames_per_second)

    @abstractmethod
    def compute(self, utterances: Iterable[Signal]) -> Iterator[Frames]:
        """Each whole utterance's frames, in order."""

    def stream(self) -> "FrameStream":
        """For one utterance that arrives in pieces."""
        return FrameStream(self)


class ChoosableFrontEnd(FrontEnd):
    """One that `features.front_end` can name, and that a bundle stores."""

    @classmethod
    @abstractmethod
    def create(cls, sample_rate: int, dim: int, frame_shift_ms: int) -> Self: ...

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Plain data for `restore`."""

    @classmethod
    def restore(cls, sample_rate: int, settings: dict[str, Any], bundle: Path) -> Self:
        return cls.create(sample_rate, **settings)


class FrameStream:
    """Gives each frame as soon as it is known. Together they are the whole utterance's frames."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._held: Signal = np.zeros(0, np.float32)

    def accept(self, samples: Signal) -> Frames:
        self._held = np.concatenate([self._held, samples])
        return self._take(enough=self._front_end.window)

    def finish(self) -> Frames:
        return self._take(enough=self._front_end.window or 1)

    def _take(self, enough: int | None) -> Frames:
        if enough is None or len(self._held) < enough:
            return np.zeros((0, self._front_end.dim), np.float32)
        (frames,) = self._front_end.compute([self._held])
        self._held = self._held[len(frames) * self._front_end.hop :]
        return frames


def in_samples(milliseconds: float, sample_rate: int) -> int:
    """Rounded as Kaldi does it, so that all front ends keep in step with the GMM's frames."""
    return int(sample_rate * 0.001 * milliseconds)


def dithered(samples: Signal, generator: np.random.Generator | None = None) -> Signal:
    """As Kaldi would, but its noise depends on what the same process has read before.

    The pieces of a stream share a `generator`.
    """
    if generator is None and len(samples) <= _KEPT_NOISE:
        return samples + _first_noise(1 << len(samples).bit_length())[: len(samples)]
    return samples + _noise(generator or np.random.default_rng(0), len(samples))


@cache
def _first_noise(length: int) -> Signal:
    """Every utterance gets the same, and drawing it takes a third as long as its MFCCs."""
    return _noise(np.random.default_rng(0), length)


def _noise(generator: np.random.Generator, length: int) -> Signal:
    return generator.standard_normal(length, np.float32) / FULL_SCALE
