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
_HELD_OUT_SHARE, _HELD_OUT_KINDS = 0.15, 0.25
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
        share = _share_of_kinds if config.enhance.hold_out == "kinds" else _share
        self.noises = share(augment.noise_dir, name)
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
        noise: Signal | None = None,
        snr: tuple[float, float] | None = None,
    ) -> Signal:
        """The result lines up with `speech`. The noise is as heard at the microphone.

        `noise` and the range `snr` take the place of the set's own.
        """
        if reverberant:
            room = self.rooms[int(generator.integers(len(self.rooms)))]
            response = _simulated(room, self._rate) if isinstance(room, int) else self._room(room)
            decibels = generator.uniform(-drr_change, drr_change)
            speech = distortion.reverberate(speech, change_drr(response, decibels, self._rate))
        if noise is None:
            noise = self.recorded_noise(len(speech), generator)
        coloured = distortion.equalise(noise, generator)
        return distortion.add_noise(speech, coloured, generator.uniform(*snr or self._snr))

    def recorded_noise(self, length: int, generator: np.random.Generator) -> Signal:
        noise = self._noise(self.noises[int(generator.integers(len(self.noises)))])
        return distortion.random_stretch(noise, length, generator)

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
    return _divide(sorted(sounds, key=_hash_of_name))[name]


def _share_of_kinds(folder: Path, name: str) -> Sequence[str]:
    """A kind is a folder of recordings. With too few of those, the files are shared out."""
    sounds = sounds_in(folder)
    kinds = sorted({str(Path(sound).parent) for sound in sounds})
    if len(kinds) < len(SETS):
        return _share(folder, name)
    own = _divide(sorted(kinds, key=_hash_of_name), _HELD_OUT_KINDS)[name]
    return [sound for sound in sounds if str(Path(sound).parent) in own]


def _hash_of_name(path: str) -> bytes:
    return hashlib.sha256(Path(path).name.encode(errors="replace")).digest()


def _divide(items: Sequence[Item], share: float = _HELD_OUT_SHARE) -> dict[str, Sequence[Item]]:
    held_out = max(1, round(share * len(items)))
    parts = items[2 * held_out :], items[held_out : 2 * held_out], items[:held_out]
    return dict(zip(SETS, parts, strict=True))
