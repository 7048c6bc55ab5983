"""Knows a recording again under another name, and in another codec."""

import filecmp
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import LEVELS_PER_SECOND, levels
from chainlab.audio.reading import inspect
from chainlab.audio.source import AudioSource
from chainlab.audio.streaming import read_excerpt
from chainlab.audio.waveforms import source_of
from chainlab.errors import AudioError
from chainlab.kaldi.data_dir import Utterance

_RATE, _COMPARED_SECONDS = 8000, 60
_PADDING_SECONDS = 0.2  # that a codec may add
_RANGE_DB = 40
_MIN_CORRELATION = 0.97
_MIN_SPEECH_BYTES, _SAMPLED_BYTES = 1024, 4096
_WAVEFORM_RATE, _WAVEFORM_SECONDS = 4000, 5
_MIN_WAVEFORM_CORRELATION = 0.8
_MIN_DISTINCTIVE_WORDS = 5


class OriginalFiles:
    """Gives all files with the same bytes the name of the first that was asked for."""

    def __init__(self) -> None:
        self._seen = defaultdict[tuple[int, int], list[str]](list)

    def of(self, path: str) -> str:
        """A command, or a file that is missing or too small for speech, is its own original."""
        with suppress(OSError):
            if Path(path).is_file() and Path(path).stat().st_size >= _MIN_SPEECH_BYTES:
                alike = self._seen[_size_and_sample(Path(path))]
                for other in alike:
                    if other == path or filecmp.cmp(path, other, shallow=False):
                        return other
                alike.append(path)
        return path


def _size_and_sample(path: Path) -> tuple[int, int]:
    """The hash of a few bytes from the middle spares a reading of the whole corpus."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(size // 2)
        return size, hash(file.read(_SAMPLED_BYTES))


def converted_copies(
    training: Iterable[Utterance], held_out: Iterable[Utterance]
) -> Iterator[Utterance]:
    """Those of `training` with the words, the length and the waveform of one that is held out.

    A command may be said thousands of times, so a short phrase is compared only across formats.
    """
    groups = defaultdict[tuple[str, ...], tuple[list[Utterance], list[Utterance]]](lambda: ([], []))
    for each in held_out:
        groups[each.words][1].append(each)
    for each in training:
        if each.words in groups:
            groups[each.words][0].append(each)
    for words, (candidates, originals) in groups.items():
        opening, is_distinctive = cache(_opening), len(words) >= _MIN_DISTINCTIVE_WORDS
        for each in candidates:
            others = (x for x in originals if is_distinctive or _format(x) != _format(each))
            if any(_is_same_take(opening(each), opening(other)) for other in others):
                yield each


class _Opening(NamedTuple):
    seconds: float
    """Of the whole utterance."""
    samples: Signal


def _opening(utterance: Utterance) -> _Opening | None:
    """None if the audio cannot be read, which validation reports."""
    source, (_, start, end, _) = source_of(utterance), utterance.span
    with suppress(AudioError):
        end = inspect(source).duration if end < 0 else end
        blocks = read_excerpt(source, _WAVEFORM_RATE, start, min(end, start + _WAVEFORM_SECONDS))
        samples = np.concatenate([np.zeros(1, np.float32), *blocks])
        return _Opening(end - start, samples - samples.mean())
    return None


def _is_same_take(first: _Opening | None, second: _Opening | None) -> bool:
    """A codec keeps the waveform, after a delay. A speaker who says it again does not."""
    if not (first and second) or abs(first.seconds - second.seconds) > _PADDING_SECONDS:
        return False
    a, b = first.samples, second.samples
    size = 2 ** (max(len(a), len(b)) + round(_PADDING_SECONDS * _WAVEFORM_RATE)).bit_length()
    by_delay = np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj())
    return bool(by_delay.max() > _MIN_WAVEFORM_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b))


def _format(utterance: Utterance) -> str:
    return Path(source_of(utterance).location).suffix.lower()


class KnownRecordings:
    """For audio without a transcript, which is known by its length and its loudness over time."""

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
            if a @ b > _MIN_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b):
                return True
    return False
