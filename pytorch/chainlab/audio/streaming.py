"""Audio of any length, a block at a time: mono, within ±1, and at the rate asked for."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from chainlab.audio.conversion import BLOCK, holds_16_bits, resampled, to_floats, to_mono
from chainlab.audio.cutting import cut
from chainlab.audio.distortion import Signal
from chainlab.audio.opening import version_of
from chainlab.audio.reading import signal_blocks
from chainlab.audio.source import AudioSource
from chainlab.audio.tracks import announce_track, open_audio
from chainlab.errors import AudioError


def read_blocks(
    source: AudioSource, sample_rate: int, start: float = 0, end: float | None = None
) -> Iterator[Signal]:
    """From `start` to `end`, in seconds."""
    is_empty = True
    for block in _read_span(source, sample_rate, start, end, exactly=True):
        is_empty = is_empty and not len(block)
        yield block
    if start and is_empty:
        raise AudioError(f"{source.location} ends before {start:g} s; give segments in seconds")


def read_excerpt(source: AudioSource, rate: int, start: float, end: float) -> Iterator[Signal]:
    """As `read_blocks`, but it names no track, and always seeks, so it may be out by a frame."""
    return _read_span(source, rate, start, end, exactly=False)


def array_blocks(audio: ArrayLike, given_rate: float, sample_rate: int) -> Iterator[Signal]:
    """Floats within ±1, or 16- or 32-bit integers. Of two axes, the shorter is the channels."""
    samples = np.asarray(audio)
    if samples.ndim not in (1, 2):
        raise AudioError(f"the array has {samples.ndim} axes; give samples, or samples by channels")
    if samples.dtype.kind != "f" and samples.dtype not in (np.int16, np.int32):
        raise AudioError(f"the array holds {samples.dtype}; give floats within ±1, or int16")
    if holds_16_bits(samples):
        samples = samples.astype(np.int16)
    channels = samples[None] if samples.ndim == 1 else min(samples.T, samples, key=len)
    blocks = (
        to_mono(to_floats(channels[:, start : start + BLOCK]))
        for start in range(0, channels.shape[1] if samples.size else 0, BLOCK)
    )
    return resampled(blocks, given_rate, sample_rate, "the array")


def _read_span(
    source: AudioSource, rate: int, start: float, end: float | None, exactly: bool
) -> Iterator[Signal]:
    is_whole = not start and end is None
    is_changed = source.speed != 1 or source.volume != 1 or source.distortion
    if not is_changed and (is_whole or version_of(source)):
        with open_audio(source) as audio:
            if exactly:
                announce_track(audio, source)
            if is_whole or audio.seeks_exactly or not exactly:
                count = math.inf if end is None else round(end * rate) - round(start * rate)
                yield from _first(count, signal_blocks(audio, source, rate, start))
                return
    yield from array_blocks(cut(source, rate, start, end), rate, rate)


def _first(count: float, blocks: Iterable[Signal]) -> Iterator[Signal]:
    for block in blocks:
        yield block[: int(min(count, len(block)))]
        if (count := count - len(block)) <= 0:
            return
