"""An n-gram model as a bundle stores it: a flat trie that is searched where it is mapped.

N-grams are numbered an order after the other, so a unigram's number is its word's, and those that
share a history lie together, sorted by word. Each takes four bytes, for its last word and its
cost. Most have no children and no back-off. The others are the histories, and take four more bytes,
for their first child and their back-off. A bitmap says which n-grams they are.
"""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.files.arrays import damaged, map_arrays, write_arrays
from chainlab.lang.ngram.quantised import QuantisedColumn
from chainlab.lang.ngram.table import NgramTable, Rows, expanded

BLOCK = 32
MIN_COST_BITS = 12
_MIN_BACKOFF_BITS = 8
_MAX_ORDER = 100


class FlatTrie(NamedTuple):
    order: int
    vocabulary_size: int
    start: int
    end: int
    unknown: int
    ngrams: QuantisedColumn
    """Each one's last word and cost."""
    histories: QuantisedColumn
    """Each one's first child and back-off cost. A last entry ends the children."""
    blocks: NDArray[np.int64]
    """For every BLOCK n-grams, the number of earlier histories, above a bit for each n-gram."""


def write_flat_trie(path: Path, table: NgramTable) -> None:
    _, words, costs, backoff_costs = zip(*table.orders, strict=True)
    counts = np.concatenate([table.child_counts(n) for n in range(len(words))])
    backoffs = np.concatenate([*backoff_costs[:-1], np.zeros_like(backoff_costs[-1])])
    is_history = (counts > 0) | (backoffs != 0)
    first_children = np.append(len(words[0]), counts[is_history]).cumsum()
    backoffs = np.pad(backoffs[is_history], (0, 1))
    # Rounded up, costs leave every history some probability for backing off.
    ngrams = QuantisedColumn.pack(np.hstack(words), np.hstack(costs), MIN_COST_BITS, np.ceil)
    histories = QuantisedColumn.pack(first_children, backoffs, _MIN_BACKOFF_BITS, np.rint)
    flags = np.pad(is_history, (0, -len(is_history) % BLOCK)).reshape(-1, BLOCK)
    bits = np.packbits(flags, bitorder="little").view("<u4")
    blocks = (flags.sum(1).cumsum() - flags.sum(1)) << BLOCK | bits
    header = np.array([len(words), len(words[0]), table.start, table.end, table.unknown])
    write_arrays(path, [header, *ngrams[:2], *histories[:2], blocks])


def map_flat_trie(path: Path) -> FlatTrie:
    """Only types and sizes are checked here. A search checks each index that it follows."""
    try:
        header, ngrams, costs, histories, backoff_costs, blocks = map_arrays(path)
        order, size, start, end, unknown = map(int, header.astype(np.int32, casting="same_kind"))
        columns = map(QuantisedColumn.checked, (ngrams, histories), (costs, backoff_costs))
        trie = FlatTrie(order, size, start, end, unknown, next(columns), next(columns), blocks)
    except (ValueError, TypeError):
        raise damaged(path) from None
    fits = 0 <= size <= len(ngrams) <= BLOCK * len(blocks)
    if not (fits and 1 <= order <= _MAX_ORDER and blocks.dtype == np.int64):
        raise damaged(path)
    return trie


def read_table(path: Path) -> NgramTable:
    """The whole of a flat trie, to be changed or written in another format."""
    trie = map_flat_trie(path)
    words, costs = trie.ngrams.keys.astype(np.int32), trie.ngrams.costs
    bits = trie.blocks.astype("<u4").view(np.uint8)
    is_history = np.unpackbits(bits, count=len(words), bitorder="little").view(bool)
    sizes = np.diff(trie.histories.keys.astype(np.int64))
    if len(sizes) != is_history.sum() or sizes.min(initial=0) < 0:
        raise damaged(path)
    counts, backoff_costs = np.zeros_like(words), np.zeros_like(costs)
    counts[is_history], backoff_costs[is_history] = sizes, trie.histories.costs[:-1]
    edges = [0, trie.vocabulary_size]
    while len(edges) <= trie.order:
        edges.append(edges[-1] + int(counts[edges[-2] : edges[-1]].sum()))
    if edges[-1] != len(words) or words.view(np.uint32).max(initial=0) >= edges[1]:
        raise damaged(path)
    spans = [slice(*pair) for pair in pairwise(edges)]
    orders = [Rows.of_unigrams(costs[spans[0]], backoff_costs[spans[0]])]
    for shorter, span in pairwise(spans):
        histories = expanded(counts[shorter])[0].astype(np.int32)
        orders.append(Rows(histories, words[span], costs[span], backoff_costs[span]))
    return NgramTable(orders, trie.start, trie.end, trie.unknown)
