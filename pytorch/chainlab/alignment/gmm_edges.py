"""Chooses the boundaries between running phones again, to 10 ms, with the monophone GMM.

LF-MMI does not reward times, and its network is often a frame late. A GMM sees so little context
that it has to be on time. The network says which phones were spoken, and keeps it from straying.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chainlab.alignment.edges import PAUSE, frames_by_tick
from chainlab.alignment.state_ends import STATE, median_ends
from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import SPEECH_RANGE_DB, levels
from chainlab.features.front_end import Frames, dithered
from chainlab.features.mfcc import Mfcc
from chainlab.kaldi.gmm import MonophoneGmm

_REACH = 10
"""In ticks of 10 ms, the most that a boundary moves."""
_ACOUSTIC_SCALE = 0.25
"""Neighbouring frames say much the same, so the GMM is far too sure."""
_EXPONENTS = (1, 0.5, 0.5)
"""Of the cepstra and their deltas. Those span up to 90 ms, and so blur a boundary."""
_GAIN_OF_CHANGE = 1.5
_COST_OF_SKIPPING, _COST_OF_PAUSE = 30.0, 30.0
_STATES_OF_SPEECH = 3
_LONGEST_CLOSURE = 8
_MARGIN = 20
_SLOPE = np.arange(-2, 3) / 10
_DELTAS = np.stack([np.pad([1], 4), np.pad(_SLOPE, 2), np.convolve(_SLOPE, _SLOPE)], 1)


class _State(NamedTuple):
    pdfs: tuple[int, ...]
    """The best of them scores a frame."""
    cost_of_skipping: float


class GmmEdges:
    def __init__(self, gmm: MonophoneGmm, phones: Mapping[str, int], sample_rate: int) -> None:
        """`phones` has a number for each name, and for `PAUSE`."""
        self._mfcc = Mfcc(sample_rate, ["--use-energy=false"])
        self._gmm = gmm.with_exponents(np.repeat(_EXPONENTS, self._mfcc.dim))
        self._pdfs = {name: gmm.pdfs[n] for name, n in phones.items() if n in gmm.pdfs}
        self.dim = self._mfcc.dim * _DELTAS.shape[1]

    def frames(self, samples: Signal, ticks: int) -> Frames:
        """As the GMM was trained: less their mean, and with deltas."""
        if not ticks:
            return np.zeros((0, self.dim), np.float32)
        cepstra = frames_by_tick(self._mfcc, dithered(samples), ticks)
        # Long silences would shift the mean from that of the GMM's training utterances.
        loudness = np.pad(levels(samples, self._mfcc.sample_rate), _MARGIN, "edge")
        nearby = sliding_window_view(loudness, 2 * _MARGIN + 1).max(1)
        mean = cepstra[nearby > loudness.max() - SPEECH_RANGE_DB].mean(0)
        padded = np.pad(cepstra - mean, ((len(_DELTAS) // 2,), (0,)), "edge")
        with_deltas = sliding_window_view(padded, len(_DELTAS), 0) @ _DELTAS
        return np.asarray(with_deltas.swapaxes(1, 2).reshape(ticks, -1), np.float32)

    def fit(self, phones: Sequence[str], edges: Sequence[int], frames: Frames) -> list[int]:
        """Each boundary goes to the median of its posterior, which errs least on average."""
        states = [self._states(phone) for phone in phones]
        kinds = {pdfs: n for n, pdfs in enumerate({x.pdfs: 0 for own in states for x in own})}
        by_pdf = self._gmm.log_likelihoods(frames, {pdf for pdfs in kinds for pdf in pdfs})
        best = [reduce(np.maximum, map(by_pdf.__getitem__, pdfs)) for pdfs in kinds]
        scores = _ACOUSTIC_SCALE * np.array(best, np.float64)
        rows = [
            (
                kinds[pdfs],
                max(0, start - _REACH),
                min(end + _REACH, len(frames)),
                0,
                0,
                _ACOUSTIC_SCALE * cost,
            )
            for own, start, end in zip(states, edges, edges[1:], strict=False)
            for pdfs, cost in own
        ]
        table, lasts = np.array(rows, STATE), np.cumsum([*map(len, states)]) - 1
        table["ends_phone"][lasts] = 1
        fitted = median_ends(
            table, scores, _GAIN_OF_CHANGE * _changes(frames[:, : self._mfcc.dim])
        )[lasts].tolist()
        return _with_pauses_as_given(phones, edges, [0, *fitted])

    def _states(self, phone: str) -> list[_State]:
        """A pause may vanish. A phone keeps its middle, and so at least a tick."""
        pdfs = tuple(self._pdfs.get(phone, range(len(self._gmm.weights))))
        if phone == PAUSE:
            return [_State(pdfs, -_COST_OF_PAUSE)]
        if len(pdfs) != _STATES_OF_SPEECH:
            return [_State(pdfs, np.inf)]
        costs = (_COST_OF_SKIPPING, np.inf, _COST_OF_SKIPPING)
        return [_State((pdf,), cost) for pdf, cost in zip(pdfs, costs, strict=True)]


def _changes(cepstra: Frames) -> Any:
    """How much the spectrum differs on the two sides of each boundary, beside the mean of that."""
    padded = np.pad(cepstra.astype(np.float64), ((2, 2), (0, 0)), "edge")
    pairs = padded[:-1] + padded[1:]
    sizes = np.linalg.norm(pairs[2:] - pairs[:-2], axis=1)
    return sizes / (sizes.mean() or 1)


def _with_pauses_as_given(
    phones: Sequence[str], given: Sequence[int], fitted: list[int]
) -> list[int]:
    """Where the GMM agrees on a pause, loudness has timed it better: deltas blur a sharp edge."""
    for n in range(1, len(phones) - 1):
        is_pause = phones[n] == PAUSE and fitted[n + 1] - fitted[n] > _LONGEST_CLOSURE
        if is_pause and fitted[n - 1] < given[n] and given[n + 1] < fitted[n + 2]:
            fitted[n : n + 2] = given[n : n + 2]
    return fitted
