"""Pairs of clean and degraded speech, mixed when they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import soxr
import torch
from torch import Tensor

from chainlab.audio import distortion
from chainlab.audio.commands import check_audio_script
from chainlab.audio.distortion import Signal
from chainlab.audio.reading import inspect
from chainlab.audio.source import AudioSource
from chainlab.audio.streaming import read_excerpt
from chainlab.audio.synthetic_noise import MAKERS
from chainlab.config.enhance import PhaseConfig
from chainlab.config.schema import Config
from chainlab.data.mixing import Mixer
from chainlab.errors import InputError
from chainlab.kaldi.data_dir import read_segments
from chainlab.kaldi.tables import read_table

_LEVEL_DB = (-45, -15)
_FAINTEST = 1e-4
_QUIET_SNR = (15, 50)
_VOICES, _TALKING_AT_ONCE = 200, (5, 12)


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
        self._settings, self._seconds = config.enhance, config.enhance.crop_seconds
        self._is_training, self._voice = name == "train", cache(self._read_voice)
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
        settings, noise = self._settings, None

        def happens(share: float) -> bool:
            # No number is drawn for what is off, so the other draws are what they were without it.
            return bool(self._is_training and share and generator.random() < share)

        if happens(settings.clean_share):
            return speech, speech
        if happens(settings.babble_share):
            noise = self._babble(len(speech), generator)
        elif happens(settings.synthetic_share):
            noise = self._synthetic(len(speech), generator)
        snr = _QUIET_SNR if happens(settings.quiet_share) else None
        noisy = self._mixer.mix(speech, generator, reverberant, phase.drr_change, noise, snr)
        if happens(settings.damage_share):
            noisy = distortion.clip(noisy, generator)
        if happens(settings.damage_share):
            noisy = distortion.through_codec(noisy, self._rate, generator)
        return speech, noisy

    def _synthetic(self, length: int, generator: np.random.Generator) -> Signal:
        """One kind, or two at once."""
        times = np.arange(length) / self._rate
        kinds = generator.integers(len(MAKERS), size=generator.integers(1, 3))
        first, *others = (MAKERS[kind](times, generator) for kind in kinds)
        return distortion.add_noise(first, others[0], generator.uniform(0, 10)) if others else first

    def _babble(self, length: int, generator: np.random.Generator) -> Signal:
        voices = generator.integers(_VOICES, size=generator.integers(*_TALKING_AT_ONCE))
        stretches = [distortion.random_stretch(self._voice(n), length, generator) for n in voices]
        return np.asarray(np.sum(stretches, 0))

    def _read_voice(self, number: int) -> Signal:
        voice = self._crop(np.random.default_rng(number), 1)
        return voice / max(float(voice.std()), _FAINTEST)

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
    check_audio_script(data / "wav.scp")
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
