"""Where speech pauses, judged by loudness."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from chainlab.audio.distortion import Signal
from chainlab.audio.voice_activity import has_speech

LEVELS_PER_SECOND = 100
SPEECH_RANGE_DB = 32
"""What is further than this below the loudest speech nearby counts as a pause."""
_SILENT_DB = -70.0
_SHORTEST_SOUND = 5
_SHORTEST_PIECE, _LONGEST_PIECE = 4, 20
_PAUSE_LEVELS = 40
_MARGIN_LEVELS = 50


def levels(samples: Signal, sample_rate: int) -> Signal:
    """In dB below full scale, for each hundredth of a second. A constant offset is no sound."""
    count = len(samples) * LEVELS_PER_SECOND // sample_rate
    starts = np.arange(count) * sample_rate // LEVELS_PER_SECOND
    if not count:
        return np.zeros(0, np.float32)
    frames = sliding_window_view(samples, sample_rate // LEVELS_PER_SECOND)[starts]
    decibels: Signal = 10 * np.log10(frames.var(axis=1) + 1e-10)
    return decibels


def is_silent(samples: Signal, sample_rate: int) -> bool:
    """Whether it is too faint or too short to hold a word."""
    return bool((levels(samples, sample_rate) > _SILENT_DB).sum() < _SHORTEST_SOUND)


def without_quiet_edges(samples: Signal, sample_rate: int) -> slice:
    """Of audio that is not silent: its sounds, with a margin at each end.

    An edge that is cut also loses its zeros. A shorter one stays whole, as it did in training,
    and so does one with faint speech, such as a far speaker's before a near one's.
    """
    loudness = levels(samples, sample_rate)
    peak = np.sort(loudness)[-_SHORTEST_SOUND]  # not that of a click
    sounding = loudness > peak - SPEECH_RANGE_DB
    start = _spare_samples(samples, sounding, sample_rate)
    end = len(samples) - _spare_samples(samples[::-1], sounding[::-1], sample_rate)
    keeps_start, keeps_end = (
        not is_silent(edge, sample_rate) and has_speech(edge, sample_rate)
        for edge in (samples[:start], samples[end:])
    )
    return slice(0 if keeps_start else start, len(samples) if keeps_end else end)


def ending_in_silence(samples: Signal, sample_rate: int, seconds: float) -> Signal:
    """With as many zeros added as make the quiet at its end last `seconds`."""
    loudness = levels(samples, sample_rate)[::-1]
    sounding = loudness > loudness.max(initial=_SILENT_DB) - SPEECH_RANGE_DB
    quiet = np.append(sounding, True).argmax() / LEVELS_PER_SECOND
    return np.pad(samples, (0, round(max(0, seconds - quiet) * sample_rate)))


def _spare_samples(samples: Signal, sounding: NDArray[np.bool_], sample_rate: int) -> int:
    quiet_levels = int(sounding.argmax())
    if quiet_levels <= _MARGIN_LEVELS:
        return 0
    start = (quiet_levels - _MARGIN_LEVELS) * sample_rate // LEVELS_PER_SECOND
    return start + int((samples[start:] != 0).argmax())


def cut_at_pauses(blocks: Iterable[Signal], sample_rate: int) -> Iterator[Signal]:
    """Pieces of at most 20 seconds that, joined, are the whole."""
    longest = _LONGEST_PIECE * sample_rate
    held: Signal = np.zeros(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > longest:
            cut = _quietest_moment(held[:longest], sample_rate)
            yield held[:cut]
            held = held[cut:]
    if len(held):
        yield held


def _quietest_moment(samples: Signal, sample_rate: int) -> int:
    """The window is longer than a stop consonant's closure, and favours a pause's middle."""
    first = _SHORTEST_PIECE * LEVELS_PER_SECOND
    window = np.hanning(_PAUSE_LEVELS + 1)
    loudness = np.convolve(levels(samples, sample_rate)[first:], window, "valid")
    return (first + int(loudness.argmin()) + _PAUSE_LEVELS // 2) * sample_rate // LEVELS_PER_SECOND
