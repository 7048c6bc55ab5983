"""Makes a word's confidence its chance of being right, and shows how nearly it is that.

A lattice holds only the rivals that the model thought of, so its posteriors are too sure. A
logistic regression on their log odds (Platt scaling) corrects that. It also takes the word's
length, since a long word has fewer rivals, and so is more often wrong at the same posterior.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainlab.scoring.details import aligned

_SUREST = 0.995
"""Surer words are no more often right. Stored calibrations depend on this number."""
_PRIOR_WEIGHT = 1.0
"""Of changing nothing. It decides if dev has few words, or no errors."""
_MAX_STEPS = 1000
_BIN_EDGES = (0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95)


class Calibration(NamedTuple):
    slope: float
    length: float
    offset: float

    @classmethod
    def fit(cls, posteriors: ArrayLike, seconds: ArrayLike, is_right: ArrayLike) -> Self:
        return cls(*fit_logistic(_inputs(posteriors, seconds), is_right, (1, 0, 0), _PRIOR_WEIGHT))

    def __call__(self, posteriors: ArrayLike, seconds: ArrayLike) -> NDArray[np.float64]:
        return _sigmoid(_inputs(posteriors, seconds) @ np.array(self))


class Bin(NamedTuple):
    confidence: float
    """The mean of its words'."""
    right: float
    """The share of them that were right."""
    words: int


def fit_logistic(
    inputs: NDArray[np.float64],
    outcomes: ArrayLike,
    prior: Sequence[float],
    prior_weight: float,
    importance: ArrayLike = 1.0,
) -> list[float]:
    """The weights of a logistic regression, drawn towards `prior`. `importance` is by row."""
    weights, weighted = np.array(prior, float), inputs * np.reshape(importance, (-1, 1))
    # A bound on the curvature gives shorter steps than Newton's, which never overshoot.
    curvature = weighted.T @ inputs / 4 + prior_weight * np.eye(len(weights))
    for _ in range(_MAX_STEPS):
        errors = _sigmoid(inputs @ weights) - np.asarray(outcomes)
        weights -= np.linalg.solve(curvature, errors @ weighted + prior_weight * (weights - prior))
    return list(weights.round(4).tolist())


def reliability(confidences: ArrayLike, is_right: ArrayLike) -> list[Bin]:
    """Of the words near 0.1, those near 0.2, and so on up to 1, where there are any."""
    values, marks = np.asarray(confidences), np.asarray(is_right)
    places = np.digitize(values, _BIN_EDGES)
    return [
        Bin(round(float(values[own].mean()), 3), round(float(marks[own].mean()), 3), int(own.sum()))
        for own in (places == place for place in np.unique(places))
    ]


def are_right(said: Sequence[str], heard: Sequence[str]) -> list[bool]:
    """For each word that was heard."""
    return [column.operation == "C" for column in aligned(said, heard) if column.heard]


def _inputs(posteriors: ArrayLike, seconds: ArrayLike) -> NDArray[np.float64]:
    clipped = np.asarray(posteriors, np.float64).clip(1 - _SUREST, _SUREST)
    return np.stack([np.log(clipped / (1 - clipped)), np.log(seconds), np.ones_like(clipped)], 1)


def _sigmoid(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))
