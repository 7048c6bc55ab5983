"""A finished model as a list of its n-grams, read back from Kaldi's G.fst or G.carpa.

Another toolkit may have made it, so an n-gram's suffix may be lacking, and the back-off weights
are taken as they are stored.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.const_arpa import HEAD_CELLS, NO_RECORD, ConstArpa
from chainlab.kaldi.fst import NO_STATE, Transducer
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import GAP, Indices, Trie, Values

_MAX_ORDER = 10


class Ngrams(NamedTuple):
    """Those of one order."""

    words: Indices
    """[n-grams, order]"""
    probabilities: Values
    backoffs: Values

    @property
    def as_text(self) -> Indices:
        """Counting this text gives a trie that has them all."""
        return np.pad(self.words, ((0, 0), (0, 1)), constant_values=GAP).ravel()


def list_const_arpa(lm: ConstArpa) -> list[Ngrams]:
    logs = lm.cells.view(np.float32)
    words = np.flatnonzero(lm.unigrams != NO_RECORD).astype(np.int32)[:, None]
    records = lm.unigrams[words[:, 0]]
    orders = [Ngrams(words, _exp(logs[records]), _exp(logs[records + 1]))]
    while len(orders) < lm.order:
        parents, ranks = _expanded(lm.cells[records + 2])
        if not len(parents):
            break
        slots = records[parents] + HEAD_CELLS + 2 * ranks
        words = np.column_stack([words[parents], lm.cells[slots]])
        has_record = lm.cells[slots + 1] % 2 == 1
        distances = lm.cells[slots + 1][has_record] // 2
        records = records[parents][has_record] + distances
        records[distances <= 0] = lm.overflow[-distances[distances <= 0]]
        own, backoffs = logs[slots + 1], np.zeros(len(slots))
        own[has_record], backoffs[has_record] = logs[records], logs[records + 1]
        orders.append(Ngrams(words, _exp(own), _exp(backoffs)))
        words = words[has_record]
    return orders


def list_grammar(fst: Transducer, start: int, end: int) -> list[Ngrams]:
    """`start` and `end` stand for <s> and </s>. A ValueError means that it is no n-gram model.

    A state's history is the shortest sequence of words that leads to it from the unigrams' state.
    """
    is_backoff, states = fst.arcs["output"] == 0, len(fst.final_costs)
    lower, backoffs = np.full(states, NO_STATE), np.ones(states)
    lower[fst.sources[is_backoff]] = fst.arcs["target"][is_backoff]
    backoffs[fst.sources[is_backoff]] = _exp(-fst.arcs["cost"][is_backoff])
    frontier = np.flatnonzero(lower == NO_STATE)
    if len(frontier) != 1 or is_backoff.sum() != states - 1:
        raise ValueError("its states do not back off to one")
    is_seen, histories = lower == NO_STATE, np.zeros((1, 0), np.int32)
    orders: list[Ngrams] = []
    while len(frontier) and len(orders) < _MAX_ORDER:
        owners, ranks = _expanded(np.diff(fst.bounds)[frontier])
        arcs = fst.arcs[fst.bounds[frontier][owners] + ranks]
        owners, arcs = owners[arcs["output"] > 0], arcs[arcs["output"] > 0]
        finals = np.flatnonzero(np.isfinite(fst.final_costs[frontier]))
        ends = np.zeros(len(finals), arcs.dtype)
        ends["output"], ends["cost"] = end, fst.final_costs[frontier[finals]]
        ends["target"] = frontier[finals]
        first = np.array([] if orders else [(0, start, np.inf, fst.start)], arcs.dtype)
        arcs = np.concatenate([first, arcs, ends])
        owners = np.concatenate([np.zeros(len(first), int), owners, finals])
        words = np.column_stack([histories[owners], arcs["output"]])
        targets, leaders = np.unique(arcs["target"], return_index=True)
        frontier, leaders = targets[~is_seen[targets]], leaders[~is_seen[targets]]
        own_backoffs = np.ones(len(arcs))
        own_backoffs[leaders], is_seen[frontier] = backoffs[frontier], True
        orders.append(Ngrams(words, _exp(-arcs["cost"]), own_backoffs))
        histories = words[leaders]
    if len(frontier):
        raise ValueError("its histories have no end")
    return [each for each in orders if len(each.words)]


def on_trie(orders: list[Ngrams], trie: Trie) -> NgramModel:
    """The same model over a trie that has its n-grams, and perhaps others."""
    probabilities: list[Values] = []
    backoffs = np.ones(1)
    for n, level in enumerate(trie.levels):
        shorter = probabilities[-1][level.suffixes] if n else np.zeros(len(level.words))
        probabilities.append(backoffs[level.histories] * shorter)
        backoffs = np.ones(len(level.words))
        if n < len(orders):
            rows = trie.rows_of(orders[n].words)
            probabilities[n][rows], backoffs[rows] = orders[n].probabilities, orders[n].backoffs
    return NgramModel(trie, probabilities)


def _expanded(counts: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each of so many children, the number of its parent, and its rank among its siblings."""
    parents = np.arange(len(counts)).repeat(counts)
    return parents, np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents]


def _exp(logs: NDArray[np.floating]) -> Values:
    return np.exp(logs.astype(np.float64))
