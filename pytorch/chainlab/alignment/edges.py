"""What moves the boundaries between running phones from the network's frames to ticks of 10 ms.

A bundle with no GMM takes each phone's mean spectrum from the recording itself. The boundaries are
chosen again so that the spectra lie nearest to their phones' means.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import LEVELS_PER_SECOND
from chainlab.features.front_end import Frames, FrontEnd
from chainlab.features.log_mel import LogMel

PAUSE = ""
_REACH = 4
"""In ticks of 10 ms, the most that a boundary moves."""
_COST_OF_MOVING = 2.0
_ROUNDS = 2


class Edges(Protocol):
    dim: int

    def frames(self, samples: Signal, ticks: int) -> Frames:
        """What `fit` takes, for each tick of a piece of audio."""

    def fit(self, phones: Sequence[str], edges: Sequence[int], frames: Frames) -> list[int]:
        """`edges` rise from 0 to the number of `frames`, and those two stay."""


class SpectrumEdges:
    dim = 20

    def __init__(self, sample_rate: int) -> None:
        self._front_end = LogMel(sample_rate, self.dim, 1000 // LEVELS_PER_SECOND)

    def frames(self, samples: Signal, ticks: int) -> Frames:
        return frames_by_tick(self._front_end, samples, ticks)

    def fit(self, phones: Sequence[str], edges: Sequence[int], frames: Frames) -> list[int]:
        return fit_to_spectra(edges, frames)


def frames_by_tick(front_end: FrontEnd, samples: Signal, ticks: int) -> Frames:
    """Each is about the middle of its tick."""
    assert front_end.window
    before = (front_end.window - front_end.hop) // 2
    (frames,) = front_end.compute([np.pad(samples, (before, front_end.window))])
    return frames[np.arange(ticks) * front_end.sample_rate // (LEVELS_PER_SECOND * front_end.hop)]


def fit_to_spectra(edges: Sequence[int], frames: Frames) -> list[int]:
    first = fitted = np.array(edges)
    totals = np.vstack([np.zeros(frames.shape[1]), frames.cumsum(0, np.float64)])
    for _ in range(_ROUNDS if len(edges) > 2 else 0):
        means = np.diff(totals[fitted], axis=0) / np.diff(fitted)[:, None]
        fitted = _best_edges(first, fitted, means, frames)
    return list(fitted.tolist())


def _best_edges(
    first: NDArray[np.intp], edges: NDArray[np.intp], means: Frames, frames: Frames
) -> NDArray[np.intp]:
    """Each stays between the middles of its two phones, so that they keep their order."""
    choices = first[1:-1, None] + np.arange(-_REACH, _REACH + 1)
    middles = (edges[:-1] + edges[1:] - 1) // 2
    is_allowed = (middles[:-1, None] < choices) & (choices <= middles[1:, None])
    near = frames[choices.clip(0, len(frames) - 1)]
    before, after = (np.square(near - each[:, None]).sum(2) for each in (means[:-1], means[1:]))
    costs = (before - after).cumsum(1) - (before - after)
    costs += _COST_OF_MOVING * np.square(choices - first[1:-1, None])
    best = np.where(is_allowed, costs, np.inf).argmin(1)
    return np.concatenate([edges[:1], choices[np.arange(len(best)), best], edges[-1:]])
