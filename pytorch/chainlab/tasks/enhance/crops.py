"""Pairs of clean and degraded speech, mixed when they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import soxr
import torch
from torch import Tensor

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import inspect
from chainlab.audio.source import AudioSource
from chainlab.audio.streaming import read_excerpt
from chainlab.config.enhance import PhaseConfig
from chainlab.config.schema import Config
from chainlab.data.mixing import Mixer
from chainlab.errors import InputError
from chainlab.kaldi.data_dir import read_segments
from chainlab.kaldi.tables import read_table

_LEVEL_DB = (-45, -15)
_FAINTEST = 1e-4


@dataclass(frozen=True)
class Batch:
    """[crops, samples]."""

    clean: Tensor
    noisy: Tensor

    def to(self, device: torch.device) -> Self:
        return type(self)(self.clean.to(device), self.noisy.to(device))


class Crops:
    def __init__(self, data_dirs: Sequence[Path], config: Config, name: str) -> None:
        """No transcripts are needed."""
        self._mixer, self._rate = Mixer(config, name), config.features.sample_rate
        self._seconds = config.enhance.crop_seconds
        self.spans = [span for data in data_dirs for span in _read_spans(data)]
        self._ends = np.cumsum([end - start for _, start, end in self.spans])

    def batch(self, phase: PhaseConfig, *seed: int) -> Batch:
        """The same for the same seed."""
        generator = np.random.default_rng(seed)
        pairs = np.array([self._pair(phase, generator) for _ in range(phase.minibatch_size)])
        return Batch(*torch.from_numpy(pairs).float().unbind(1))

    def _pair(self, phase: PhaseConfig, generator: np.random.Generator) -> tuple[Signal, Signal]:
        speech = self._crop(generator, 1 + generator.uniform(-1, 1) * phase.speed_change)
        # At any loudness, since the network is not told how loud a recording is.
        speech *= 10 ** (generator.uniform(*_LEVEL_DB) / 20) / max(speech.std(), _FAINTEST)
        reverberant = generator.random() < phase.reverb_share
        return speech, self._mixer.mix(speech, generator, reverberant, phase.drr_change)

    def _crop(self, generator: np.random.Generator, speed: float) -> Signal:
        """Long utterances are drawn more often, and short ones joined."""
        wanted, pieces = round(self._seconds * self._rate), list[Signal]()
        while (lacking := self._seconds * speed - sum(map(len, pieces)) / self._rate) > 0:
            source, start, end = self.spans[
                self._ends.searchsorted(generator.random() * self._ends[-1])
            ]
            start += generator.random() * max(0, end - start - lacking)
            blocks = read_excerpt(source, self._rate, start, min(end, start + lacking + 0.01))
            piece = np.concatenate([np.zeros(1, np.float32), *blocks])
            pieces.append(piece - piece.mean())
        samples: Signal = soxr.resample(np.concatenate(pieces), self._rate * speed, self._rate)
        return np.resize(samples, wanted)


def _read_spans(data: Path) -> list[tuple[AudioSource, float, float]]:
    entries = read_table(data / "wav.scp")
    durations = read_table(data / "utt2dur") if (data / "utt2dur").exists() else {}
    spans = []
    for key, (recording, start, end, channel) in read_segments(data, entries).items():
        source = AudioSource.parse(entries[recording]).on_channel(channel)
        if end < 0:
            end = start + float(durations[key]) if key in durations else inspect(source).duration
        spans.append((source, start, end))
    if not spans:
        raise InputError(data / "wav.scp", "is empty; name a data directory of clean speech")
    return spans
