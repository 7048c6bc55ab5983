"""Tunes the weights of a second pass on held-out speech."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from chainlab.features.front_end import Frames
from chainlab.kernels.prefetch import prefetch
from chainlab.recognition.chain.engine import ChainEngine
from chainlab.recognition.second_pass.comparison import Comparison
from chainlab.recognition.second_pass.disputes import Passage
from chainlab.recognition.second_pass.passes import SecondPass
from chainlab.recognition.second_pass.weights import Weights
from chainlab.scoring.calibration import are_right, fit_logistic

_FOLDS = 4
_PRIOR_WEIGHT = 4.0
"""Of the weights that there were. They prevail if there are few disputes."""


class Trial(NamedTuple):
    said: Sequence[str]
    found: Comparison | None
    """None if the first pass heard nothing."""


class Tuned(NamedTuple):
    weights: Weights
    first_pass: list[list[str]]
    both_passes: list[list[str]]
    """The spoken words of each utterance, under weights that were tuned on others."""


def compare_passes(
    engine: ChainEngine, utterances: Iterable[tuple[Sequence[str], Frames]], threads: int
) -> Iterator[Trial]:
    """`utterances` has the words that were said, and the encoder's frames."""

    def compare(utterance: tuple[Sequence[str], Frames]) -> Trial:
        assert engine.second_pass
        said, frames = utterance
        heard = engine.decode(scores := engine.acoustics.scores_of_frames(frames))
        return Trial(said, engine.second_pass.compare(heard, frames, scores) if heard else None)

    return prefetch(compare, utterances, threads)


def tune_weights(second_pass: SecondPass, trials: Sequence[Trial]) -> Tuned:
    start, results = second_pass.weights, list[list[str]]()
    folds = [
        _fit_disputes(start, [each for n, each in enumerate(trials) if n % _FOLDS != fold])
        for fold in range(_FOLDS)
    ]
    inputs, is_right = list[NDArray[np.float64]](), list[bool]()
    for number, (said, found) in enumerate(trials):
        settled = second_pass.settle(found, folds[number % _FOLDS]) if found else []
        results.append([each for word, _ in settled for each in word.spoken])
        marks = iter(are_right(said, results[-1]))
        is_right += (
            sum(islice(marks, len(word.spoken))) == len(word.spoken) for word, _ in settled
        )
        inputs += (support.inputs() for _, support in settled)
    rows = np.reshape(inputs, (-1, len(start.confidence)))
    confidence = fit_logistic(rows, is_right, start.confidence, _PRIOR_WEIGHT)
    heard = [[word.text for word in found.heard] if found else [] for _, found in trials]
    weights = replace(_fit_disputes(start, trials), confidence=confidence)
    return Tuned(weights, heard, results)


def _fit_disputes(start: Weights, trials: Sequence[Trial]) -> Weights:
    """A dispute counts for as many errors as depend on it."""
    inputs, gains = [], []
    for said, found in trials:
        for passage, (_, evidence) in found.disputes.items() if found else ():
            if found and evidence:
                inputs.append(evidence.inputs())
                gains.append(_gain_of_proposal(said, found, passage))
    rows, outcomes = np.reshape(inputs, (-1, len(start.dispute))), np.greater(gains, 0)
    fitted = fit_logistic(rows, outcomes, start.dispute, _PRIOR_WEIGHT, np.abs(gains))
    return replace(start, dispute=fitted)


def _gain_of_proposal(said: Sequence[str], found: Comparison, passage: Passage) -> int:
    """The errors that it mends in the first pass, less those that it makes."""
    heard, place = [word.text for word in found.heard], passage.heard
    changed = [*heard[: place.start], *found.proposed_in(passage), *heard[place.stop :]]
    return Levenshtein.distance(said, heard) - Levenshtein.distance(said, changed)
