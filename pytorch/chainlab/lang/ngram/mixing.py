"""Linear interpolation of models that share a trie."""

from collections.abc import Sequence

import numpy as np

from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import Indices, Values

_ITERATIONS = 100


def tune_weights(models: Sequence[NgramModel], held_out: Indices, first_guess: Values) -> Values:
    """The weights under which `held_out` is likeliest, by expectation maximisation."""
    weights = first_guess / float(first_guess.sum())
    scores = np.stack([model.score(held_out) for model in models], axis=1)
    scores = scores[scores.any(axis=1)]
    for _ in range(_ITERATIONS if len(scores) else 0):
        weights *= (scores / (scores @ weights)[:, None]).mean(axis=0)
    return weights


def mix(models: Sequence[NgramModel], weights: Values) -> NgramModel:
    """Exact for the listed n-grams. The others back off, as they must in one model."""
    by_order = zip(*(model.probabilities for model in models), strict=True)
    return NgramModel(models[0].trie, [weighted_sum(each, weights) for each in by_order])


def weighted_sum(arrays: Sequence[Values | Indices], weights: Values) -> Values:
    total = np.zeros(len(arrays[0]))
    for array, weight in zip(arrays, weights, strict=True):
        total += weight * array
    return total
