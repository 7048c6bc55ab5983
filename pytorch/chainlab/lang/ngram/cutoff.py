"""Which n-grams of a text are common enough for a model to list.

A pair of common words is listed even if it is rare. Both words have other neighbours too, so a
walk along such pairs soon leaves any one sentence, and they are much of what a small text teaches.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from chainlab.lang.ngram.trie import Indices, Trie

Marks = NDArray[np.bool_]

_MIN_NEIGHBOURS = 3


def reach_cutoff(trie: Trie, counts: list[Indices], min_count: int) -> list[Marks]:
    """Mark the n-grams of each order above the first."""
    marks = [each >= min_count for each in counts[1:]]
    if marks:
        pairs, is_seen = trie.levels[1], counts[1] > 0
        first, second = (
            (np.bincount(words[is_seen], minlength=len(counts[0])) >= _MIN_NEIGHBOURS)[words]
            for words in (pairs.histories, pairs.words)
        )
        marks[0] |= is_seen & first & second
    return marks


def reach_any_cutoff(
    trie: Trie, counts: Sequence[list[Indices]], min_counts: Sequence[int]
) -> list[Marks]:
    """The same for several texts, each with its own minimum."""
    by_text = (reach_cutoff(trie, *each) for each in zip(counts, min_counts, strict=True))
    return [np.logical_or.reduce(order) for order in zip(*by_text, strict=True)]
