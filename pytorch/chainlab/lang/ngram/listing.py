"""A finished model as a list of its n-grams, from which a changed model can be counted."""

from typing import NamedTuple

import numpy as np

from chainlab.kaldi.fst import NO_STATE, Transducer
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.table import Costs, NgramTable, expanded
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


def list_table(table: NgramTable) -> list[Ngrams]:
    orders, words = [], np.zeros((1, 0), np.int32)
    for rows in table.orders:
        words = np.column_stack([words[rows.histories], rows.words])
        orders.append(Ngrams(words, _exp(-rows.costs), _exp(-rows.backoff_costs)))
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
        owners, ranks = expanded(np.diff(fst.bounds)[frontier])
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


def _exp(logs: Costs) -> Values:
    return np.exp(logs.astype(np.float64))
