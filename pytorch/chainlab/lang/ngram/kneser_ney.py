"""Interpolated, modified Kneser-Ney smoothing, as Chen and Goodman (1998) define it.

    p(w | h) = (c(hw) - D(c(hw))) / c(h·) + γ(h) p(w | h')

γ(h) is what the discounts D take from the words after h. Below the highest order, c counts the
different words that precede an n-gram. Below the unigrams is a distribution that the caller gives.
"""

import numpy as np

from chainlab.lang.ngram.cutoff import reach_cutoff
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import Indices, Trie, Values, sums

# For a text too small or too repetitive to estimate them from.
_USUAL_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


def kneser_ney(
    trie: Trie,
    counts: list[Indices],
    prior: Values,
    start: int,
    min_count: int = 1,
    kinds: Indices | None = None,
) -> NgramModel:
    """`prior` has a probability for each word, and `start` is the number of <s>.

    An n-gram that misses the cutoff `min_count` is discounted in full, and so is no likelier than
    one that never occurs. If the words are of several `kinds`, and a history settles which comes
    next, the unigrams of each kind sum to one.
    """
    is_listed = reach_cutoff(trie, counts, min_count)
    probabilities: list[Values] = []
    for n, level in enumerate(trie.levels):
        adjusted = _adjusted_counts(trie, counts, n)
        if n == 0:
            adjusted[start] = 0
        discounts = _discounts(adjusted)[np.minimum(adjusted, 3)]
        if n:
            discounts = np.where(is_listed[n - 1], discounts, adjusted)
        histories = len(probabilities[-1]) if n else 1
        totals = sums(level.histories, adjusted, histories)
        # After a history that this text lacks, all is left to the shorter one.
        spare = np.where(totals, sums(level.histories, discounts, histories), 1)
        shorter = probabilities[-1][level.suffixes] if n else prior
        shares = adjusted - discounts + spare[level.histories] * shorter
        probabilities.append(shares / np.maximum(totals, 1)[level.histories])
        if n == 0 and kinds is not None:
            probabilities[0] = normalised_by_kind(probabilities[0], kinds)
    return NgramModel(trie, probabilities)


def normalised_by_kind(values: Values, kinds: Indices) -> Values:
    return np.asarray(values / np.bincount(kinds, values)[kinds])


def _adjusted_counts(trie: Trie, counts: list[Indices], n: int) -> Indices:
    """Each occurrence that no word precedes, as with <s>, counts in full."""
    if n + 1 == len(counts):
        return counts[n].copy()
    repeats = sums(trie.levels[n + 1].suffixes, np.maximum(counts[n + 1] - 1, 0), len(counts[n]))
    return counts[n] - repeats.astype(np.int32)


def _discounts(counts: Indices) -> Values:
    """For counts of 0, 1, 2, and 3 or more, from how many n-grams have each count up to 4."""
    having = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not having.all():
        return _USUAL_DISCOUNTS
    count = np.arange(1, 4)
    scale = having[0] / (having[0] + 2 * having[1])
    discounts = count - (count + 1) * scale * having[1:] / having[:-1]
    return np.append(0, discounts) if discounts.min() > 0 else _USUAL_DISCOUNTS
