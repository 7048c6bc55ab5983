"""Degrades clean speech with the noises and rooms of one set: train, dev or test."""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from chainlab.audio import distortion
from chainlab.audio.distortion import Signal
from chainlab.audio.reading import read_signal
from chainlab.audio.rooms import change_drr, simulate_shoebox
from chainlab.audio.source import AudioSource
from chainlab.config.schema import Config
from chainlab.data.augmentation import sounds_in
from chainlab.errors import ChainlabError, InputError

SETS = ("train", "dev", "test")
_HELD_OUT_SHARE = 0.15
_KEPT_IN_MEMORY = 200

Item = TypeVar("Item")


class Mixer:
    def __init__(self, config: Config, name: str) -> None:
        augment, self._rate = config.augment, config.features.sample_rate
        if not augment.noise_dir:
            raise ChainlabError(
                "an enhancer needs noises; --set augment.noise_dir=DIR, a folder of recordings "
                "such as ESC-10's (github.com/karolpiczak/ESC-50)"
            )
        self._snr = (augment.min_snr, augment.max_snr)
        self.noises = _share(augment.noise_dir, name)
        self.rooms: Sequence[str | int] = (
            _share(augment.room_dir, name)
            if augment.room_dir
            else _divide(range(config.enhance.simulated_rooms))[name]
        )
        self._noise, self._room = map(lru_cache(_KEPT_IN_MEMORY), (self._read_noise, self._read))

    def mix(
        self,
        speech: Signal,
        generator: np.random.Generator,
        reverberant: bool,
        drr_change: float = 0,
    ) -> Signal:
        """The result lines up with `speech`. The noise is as heard at the microphone."""
        if reverberant:
            room = self.rooms[int(generator.integers(len(self.rooms)))]
            response = _simulated(room, self._rate) if isinstance(room, int) else self._room(room)
            decibels = generator.uniform(-drr_change, drr_change)
            speech = distortion.reverberate(speech, change_drr(response, decibels, self._rate))
        noise = self._noise(self.noises[int(generator.integers(len(self.noises)))])
        stretch = distortion.random_stretch(noise, len(speech), generator)
        coloured = distortion.equalise(stretch, generator)
        return distortion.add_noise(speech, coloured, generator.uniform(*self._snr))

    def _read_noise(self, location: str) -> Signal:
        return distortion.without_silence(self._read(location))

    def _read(self, location: str) -> Signal:
        return read_signal(AudioSource(location), self._rate)


@cache
def _simulated(number: int, sample_rate: int) -> Signal:
    return simulate_shoebox(sample_rate, np.random.default_rng(number))


def _share(folder: Path, name: str) -> Sequence[str]:
    """By a hash of the file's name, so that it is the same on every machine."""
    sounds = sounds_in(folder)
    if len(sounds) < len(SETS):
        raise InputError(folder, "needs at least three recordings, for training, dev and test")
    sounds.sort(key=lambda path: hashlib.sha256(Path(path).name.encode(errors="replace")).digest())
    return _divide(sounds)[name]


def _divide(items: Sequence[Item]) -> dict[str, Sequence[Item]]:
    held_out = max(1, round(_HELD_OUT_SHARE * len(items)))
    parts = items[2 * held_out :], items[held_out : 2 * held_out], items[:held_out]
    return dict(zip(SETS, parts, strict=True))
