"""Knows a recording again under another name, and in another codec, by its length and loudness."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import LEVELS_PER_SECOND, levels
from chainlab.audio.reading import inspect
from chainlab.audio.source import AudioSource
from chainlab.audio.streaming import read_excerpt
from chainlab.errors import AudioError

_RATE, _COMPARED_SECONDS = 8000, 60
_PADDING_SECONDS = 0.2  # that a codec may add
_RANGE_DB = 40
_LEAST_CORRELATION = 0.97


class KnownRecordings:
    def __init__(self, sources: Iterable[AudioSource]) -> None:
        self._lengths: dict[AudioSource, float] = {}
        for source in set(sources):
            with suppress(AudioError):  # validation reports it
                self._lengths[source] = inspect(source).duration
        self._loudness = cache(_loudness)

    def __contains__(self, source: AudioSource) -> bool:
        length = inspect(source).duration
        as_long = [x for x, own in self._lengths.items() if abs(own - length) <= _PADDING_SECONDS]
        loudness = _loudness(source) if as_long else np.zeros(0, np.float32)
        return any(_are_alike(loudness, self._loudness(each)) for each in as_long)


def _loudness(source: AudioSource) -> Signal:
    """Codecs treat the quietest sounds differently, so those count as equal."""
    samples = np.concatenate(list(read_excerpt(source, _RATE, 0, _COMPARED_SECONDS)))
    decibels = levels(samples, _RATE)
    return decibels.clip(decibels.max(initial=-100) - _RANGE_DB)


def _are_alike(first: Signal, second: Signal) -> bool:
    most = round(_PADDING_SECONDS * LEVELS_PER_SECOND)
    for lag in range(-most, most + 1):
        a, b = first[max(0, lag) :], second[max(0, -lag) :]
        count = min(len(a), len(b))
        if count > most:
            a, b = a[:count] - a[:count].mean(), b[:count] - b[:count].mean()
            if a @ b > _LEAST_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b):
                return True
    return False
