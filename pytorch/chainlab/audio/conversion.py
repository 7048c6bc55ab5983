"""Samples of any type, channels and rate, to mono floats within ±1 at the rate wanted."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from chainlab.audio.distortion import Signal
from chainlab.errors import AudioError

BLOCK = 2**17
_LOWEST_RATE, _HIGHEST_RATE = 1000, 768000
_LOUDEST_FLOAT = 64
_CANCELLED_ENERGY = 0.25


def to_floats(samples: NDArray[Any]) -> NDArray[np.float32]:
    floats = samples.astype(np.float32)
    if samples.dtype.kind == "f":
        return floats
    full_scale = np.float32(2 ** (8 * samples.itemsize - 1))
    return floats / full_scale - np.float32(samples.dtype.kind == "u")


def holds_16_bits(samples: NDArray[Any]) -> bool:
    """Whether an int32 array holds 16-bit values. As 32-bit ones they would be below -96 dB."""
    if samples.dtype != np.int32:
        return False
    return bool(samples.min(initial=0) >= -(2**15) and samples.max(initial=0) < 2**15)


def to_mono(channels: NDArray[np.float32]) -> Signal:
    """The mean of [channels, samples], or the first loud channel if they cancel.

    Unrelated channels keep their energy when summed. A microphone wired backwards loses it.
    """
    if len(channels) == 1:
        return np.ascontiguousarray(channels[0])
    mean: Signal = channels.mean(axis=0)
    energies = np.einsum("cs,cs->c", channels, channels)
    if len(channels) ** 2 * np.einsum("s,s", mean, mean) < _CANCELLED_ENERGY * energies.sum():
        return np.ascontiguousarray(channels[(2 * energies > energies.max()).argmax()])
    return mean


def resampled(blocks: Iterable[Signal], given: float, wanted: int, name: str) -> Iterator[Signal]:
    if not _LOWEST_RATE <= given <= _HIGHEST_RATE:
        limits = f"{_LOWEST_RATE} to {_HIGHEST_RATE}"
        raise AudioError(f"{name} has a sample rate of {given} Hz; it must be {limits}")
    stream = soxr.ResampleStream(given, wanted, 1) if given != wanted else None
    for block in blocks:
        if not np.isfinite(block).all():
            raise AudioError(f"{name} holds samples that are not finite")
        if (peak := np.abs(block).max(initial=0)) > _LOUDEST_FLOAT:
            raise AudioError(f"{name} reaches {peak:.0f}; divide it by 32768")
        yield stream.resample_chunk(block) if stream else block
    if stream:
        yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
