"""Moves the edges of words to where their sound begins and ends.

LF-MMI rewards the right words, not the right times: a network may start a word well before or
after the speaker does. Beside a pause, loudness says where the edge really is.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import LEVELS_PER_SECOND, SPEECH_RANGE_DB, levels
from chainlab.transcripts.words import Word

_ABOVE_FLOOR_DB = 4
_MAX_GROWTH = 15
_CONTEXT = 50


def fit_to_loudness(
    words: Sequence[Word],
    loudness: Signal,
    least: Sequence[int] = (),
    within: tuple[float, float] = (0, np.inf),
) -> list[Word]:
    """The result is in order, `within` those seconds of the audio, and in whole hundredths.

    `least` has the hundredths that each word needs; one that would shrink below that stays put.
    """
    earliest, latest = (round(each * LEVELS_PER_SECOND, 3) for each in within)
    fitted, reached = [], math.ceil(earliest)
    for number, word in enumerate(words):
        following = words[number + 1].start if number + 1 < len(words) else np.inf
        limit = round(min(following * LEVELS_PER_SECOND, len(loudness), np.floor(latest)))
        start = min(max(round(word.start * LEVELS_PER_SECOND), reached), len(loudness))
        end = min(round(word.end * LEVELS_PER_SECOND), limit)
        if end > start:
            first, last = _sound_around(loudness, start, end, reached, limit)
            if not least or last - first >= least[number]:
                start, end = first, last
        reached = max(start, end)
        fitted.append(
            replace(word, start=start / LEVELS_PER_SECOND, end=reached / LEVELS_PER_SECOND)
        )
    return fitted


def place_in_recording(
    words: Sequence[Word], samples: Signal, sample_rate: int, start: float
) -> list[Word]:
    """Fit the words of a piece that begins `start` seconds in, and time them from the beginning."""
    return [
        replace(word, start=round(start + word.start, 2), end=round(start + word.end, 2))
        for word in fit_to_loudness(words, levels(samples, sample_rate))
    ]


def _sound_around(loudness: Signal, start: int, end: int, low: int, high: int) -> tuple[int, int]:
    """Silence at an edge is dropped. Sound beyond it is taken in, if it ends soon."""
    peak = loudness[start:end].max()
    nearby = np.sort(loudness[max(0, start - _CONTEXT) : end + _CONTEXT])
    floor = nearby[len(nearby) // 10]
    threshold = max(peak - SPEECH_RANGE_DB, floor + _ABOVE_FLOOR_DB)
    if threshold > peak - _ABOVE_FLOOR_DB:  # the noise is too loud to tell
        return start, end
    first, last = start + np.flatnonzero(loudness[start:end] > threshold)[[0, -1]]
    before = loudness[max(low, first - _MAX_GROWTH) : first][::-1]
    after = loudness[last + 1 : min(high, last + 1 + _MAX_GROWTH)]
    return int(first) - _run(before > threshold), int(last) + 1 + _run(after > threshold)


def _run(is_loud: NDArray[np.bool_]) -> int:
    """How long the sound goes on; 0 if it never stops, as it is then another word's."""
    return int(is_loud.argmin()) if len(is_loud) else 0
