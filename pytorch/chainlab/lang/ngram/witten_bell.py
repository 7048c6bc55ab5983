"""Interpolated Witten-Bell smoothing, which suits a text of few phrases that are often repeated.

    p(w | h) = (c(hw) + T(h) p(w | h')) / (c(h·) + T(h))

T(h) is the number of different words after h. Below the unigrams is a distribution that the caller
gives.
"""

import numpy as np

from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import Indices, Trie, Values, sums


def witten_bell(trie: Trie, counts: list[Indices], prior: Values, start: int) -> NgramModel:
    """`prior` has a probability for each word, and `start` is the number of <s>."""
    probabilities: list[Values] = []
    for n, (level, seen) in enumerate(zip(trie.levels, counts, strict=True)):
        seen = np.where(level.words == start, 0, seen)
        histories = len(probabilities[-1]) if n else 1
        totals = sums(level.histories, seen, histories)[level.histories]
        kinds = np.maximum(sums(level.histories, np.sign(seen), histories), 1)[level.histories]
        shorter = probabilities[-1][level.suffixes] if n else prior
        probabilities.append((seen + kinds * shorter) / (totals + kinds))
    return NgramModel(trie, probabilities)
