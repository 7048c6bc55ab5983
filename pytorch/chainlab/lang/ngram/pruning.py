"""Pruning by relative entropy (Stolcke, 1998).

How often a history occurs is taken from the counts. The usual estimate, from the model's lower
orders, is far off under Kneser-Ney smoothing (Chelba and others, 2010). Where the counts are gone,
we use how often the model would itself say it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import Level, Trie, Values, sums

_ROUNDS = 10


def pruning_losses(model: NgramModel, frequencies: list[Values]) -> list[Values]:
    """For each order above the first, what the model loses without each n-gram.

    An n-gram is worth at least as much as any that has it as its history or its suffix.
    """
    levels = model.trie.levels
    losses = [_own_losses(model, n, frequencies[n - 1]) for n in range(1, len(levels))]
    for n in range(len(losses) - 1, 0, -1):
        np.maximum.at(losses[n - 1], levels[n + 1].histories, losses[n])
        np.maximum.at(losses[n - 1], levels[n + 1].suffixes, losses[n])
    return losses


def history_frequencies(model: NgramModel, start: int, end: int) -> list[Values]:
    """For each order but the highest. `start` and `end` are the numbers of <s> and </s>."""
    levels, unigrams = model.trie.levels, model.probabilities[0]
    bigrams, backoffs = levels[1], model.backoffs[0]
    gains = model.probabilities[1] - backoffs[bigrams.histories] * unigrams[bigrams.words]
    words = unigrams.copy()
    for _ in range(_ROUNDS):  # towards the bigrams' stationary distribution
        words[start], words[end] = words[end], 0
        listed = sums(bigrams.words, words[bigrams.histories] * gains, len(words))
        words = listed + (words @ backoffs) * unigrams
    words[start] = words[end]
    frequencies = [words]
    for level, probabilities in zip(levels[1:-1], model.probabilities[1:], strict=False):
        frequencies.append(frequencies[-1][level.histories] * probabilities)
    return frequencies


def prune(model: NgramModel, losses: list[Values], size: int) -> NgramModel:
    """Keep all unigrams, and at most `size` other n-grams."""
    if model.size <= size:
        return model
    everything = np.concatenate(losses)
    everything.partition(-size - 1)
    return select(model, [loss > everything[-size - 1] for loss in losses])


def select(model: NgramModel, kept: Sequence[NDArray[np.bool_]]) -> NgramModel:
    """Keep all unigrams, and the marked rows of each higher order.

    The history and the suffix of a marked n-gram must be marked too.
    """
    levels, probabilities = model.trie.levels[:1], model.probabilities[:1]
    new_rows = levels[0].words
    for n, is_kept in enumerate(kept, 1):
        if not is_kept.any():
            break
        histories, words, suffixes = (column[is_kept] for column in model.trie.levels[n])
        levels.append(Level(new_rows[histories], words, new_rows[suffixes]))
        probabilities.append(model.probabilities[n][is_kept])
        new_rows = np.cumsum(is_kept, dtype=np.int32) - 1
    return NgramModel(Trie(levels), probabilities)


def _own_losses(model: NgramModel, n: int, frequencies: Values) -> Values:
    level, listed = model.trie.levels[n], model.probabilities[n]
    shorter = model.probabilities[n - 1][level.suffixes]
    unlisted, unlisted_shorter = (mass[level.histories] for mass in model.unlisted_mass(n))
    new_backoff = (unlisted + listed) / (unlisted_shorter + shorter)
    losses = listed * np.log(listed / (new_backoff * shorter))
    losses += unlisted * np.log(unlisted / (unlisted_shorter * new_backoff))
    losses *= frequencies[level.histories]
    return losses
