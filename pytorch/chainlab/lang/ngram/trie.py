"""The n-grams of some texts, and how often each text has them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Values = NDArray[np.float64]

GAP = -1
"""In a text, what no n-gram spans: the place between two sentences, or an unknown word."""


class Level(NamedTuple):
    """The n-grams of one order, sorted by history and then by word."""

    histories: Indices
    """The n-gram less its last word, as a row of the level below. Zero for unigrams."""
    words: Indices
    suffixes: Indices
    """The n-gram less its first word, likewise."""


@dataclass(frozen=True)
class Trie:
    """The first level has a row for every word. With an n-gram come its history and its suffix."""

    levels: list[Level]

    def find(self, text: Indices) -> list[Indices]:
        """For each order, the row of the n-gram that ends at each place in `text`, or GAP."""
        rows, vocabulary_size = [text], len(self.levels[0].words)
        for level in self.levels[1:]:
            places, wanted = _extensions(rows[-1], text, vocabulary_size)
            keys = _keys(level.histories, level.words, vocabulary_size)
            nearest = np.searchsorted(keys, wanted)
            is_found = np.append(keys, GAP)[nearest] == wanted
            rows.append(np.full_like(text, GAP))
            rows[-1][places[is_found]] = nearest[is_found]
        return rows

    def rows_of(self, ngrams: Indices) -> Indices:
        """For [n-grams, order], all of which it has."""
        rows, vocabulary_size = ngrams[:, 0], len(self.levels[0].words)
        for level, words in zip(self.levels[1:], ngrams.T[1:], strict=False):
            keys = _keys(level.histories, level.words, vocabulary_size)
            rows = np.searchsorted(keys, _keys(rows, words, vocabulary_size)).astype(np.int32)
        return rows


def count_ngrams(
    texts: Sequence[Indices], vocabulary_size: int, order: int
) -> tuple[Trie, list[list[Indices]]]:
    """One trie for all `texts`, each of which ends with a GAP, and each one's counts by order."""
    text = np.concatenate(texts)
    spans = [slice(*ends) for ends in pairwise(accumulate(map(len, texts), initial=0))]
    root = np.zeros(vocabulary_size, np.int32)
    levels = [Level(root, np.arange(vocabulary_size, dtype=np.int32), root)]
    rows, counts = text, list[list[Indices]]([] for _ in texts)
    while True:
        for own, span in zip(counts, spans, strict=True):
            tally = np.bincount(rows[span] + 1, minlength=len(levels[-1].words) + 1)
            own.append(tally[1:].astype(np.int32))
        if len(levels) == order:
            break
        level, rows = _next_level(rows, text, vocabulary_size)
        if not len(level.words):
            break
        levels.append(level)
    return Trie(levels), counts


def _next_level(rows: Indices, text: Indices, vocabulary_size: int) -> tuple[Level, Indices]:
    places, keys = _extensions(rows, text, vocabulary_size)
    by_key = np.argsort(keys)
    places, keys = places[by_key], keys[by_key]
    is_new = np.diff(keys, prepend=GAP) != 0
    longer = np.full_like(text, GAP)
    longer[places] = np.cumsum(is_new, dtype=np.int32) - 1
    examples = places[is_new]
    return Level(rows[examples - 1], text[examples], rows[examples]), longer


def _extensions(
    rows: Indices, text: Indices, vocabulary_size: int
) -> tuple[Indices, NDArray[np.int64]]:
    """The places where a word follows one of `rows`, and the keys of those longer n-grams."""
    places = np.flatnonzero((rows[:-1] != GAP) & (text[1:] != GAP)).astype(np.int32) + 1
    return places, _keys(rows[places - 1], text[places], vocabulary_size)


def _keys(histories: Indices, words: Indices, vocabulary_size: int) -> NDArray[np.int64]:
    return histories.astype(np.int64) * vocabulary_size + words


def sums(rows: Indices, values: Values | Indices, size: int) -> Values:
    """The sum of the `values` that belong to each of `size` rows."""
    return np.bincount(rows, values, size).astype(np.float64, copy=False)
