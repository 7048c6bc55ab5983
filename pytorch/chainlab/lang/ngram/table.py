"""A finished back-off model, as the table of numbers that each of its file formats holds.

Another toolkit may have made it, so an n-gram's suffix may be lacking, and the back-off weights
need not make anything sum to one. Costs are negative natural logarithms.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.const_arpa import HEAD_CELLS, NO_RECORD, ConstArpa
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import Indices, Values

Costs = NDArray[np.float32]

NO_WORD = -1
NEVER = 99 * math.log(10)
"""The cost that ARPA files give to a word that is never predicted, such as <s>."""


class Rows(NamedTuple):
    """The n-grams of one order, sorted by history and then by word."""

    histories: Indices
    """The n-gram less its last word, as a row of the order below. Zero for unigrams."""
    words: Indices
    costs: Costs
    backoff_costs: Costs

    @classmethod
    def of_unigrams(cls, costs: Costs, backoff_costs: Costs) -> Self:
        """By word. One that the model lacks has an infinite cost."""
        words = np.arange(len(costs), dtype=np.int32)
        return cls(np.zeros_like(words), words, costs, backoff_costs)


class NgramTable(NamedTuple):
    orders: list[Rows]
    start: int
    end: int
    """The numbers of <s> and </s>."""
    unknown: int = NO_WORD
    """The word that stands in for those that the model lacks."""

    @classmethod
    def of_model(cls, model: NgramModel, start: int, end: int) -> Self:
        columns = zip(model.trie.levels, model.probabilities, model.backoffs, strict=True)
        orders = [Rows(x.histories, x.words, costs_of(p), costs_of(b)) for x, p, b in columns]
        return cls(orders, start, end)

    @classmethod
    def of_const_arpa(cls, lm: ConstArpa) -> Self:
        logs, has_record = lm.cells.view(np.float32), lm.unigrams != NO_RECORD
        records, costs = lm.unigrams[has_record], np.full(len(has_record), np.inf, np.float32)
        orders = [Rows.of_unigrams(costs, np.zeros_like(costs))]
        while True:
            orders[-1].costs[has_record] = -logs[records]
            orders[-1].backoff_costs[has_record] = -logs[records + 1]
            parents, ranks = expanded(lm.cells[records + 2])
            if len(orders) == lm.order or not len(parents):
                return cls(orders, lm.sentence_start, lm.sentence_end, lm.unknown_word)
            slots = records[parents] + HEAD_CELLS + 2 * ranks
            histories = np.flatnonzero(has_record).astype(np.int32)[parents]
            costs, links = -logs[slots + 1], lm.cells[slots + 1]
            orders.append(Rows(histories, lm.cells[slots], costs, np.zeros_like(costs)))
            has_record = links % 2 == 1
            links = links[has_record]
            records = records[parents[has_record]] + links // 2
            records[links < 0] = lm.overflow[-links[links < 0] // 2]

    def child_counts(self, n: int) -> Indices:
        """For each row of `orders[n]`, how many n-grams have it as their history."""
        longer = self.orders[n + 1].histories if n + 1 < len(self.orders) else np.zeros(0, int)
        return np.bincount(longer, minlength=len(self.orders[n].words)).astype(np.int32)


def costs_of(probabilities: Values) -> Costs:
    costs: Costs = -np.log(np.maximum(probabilities, math.exp(-NEVER))).astype(np.float32)
    return costs


def expanded(counts: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each of so many children, the number of its parent, and its rank among its siblings."""
    parents = np.arange(len(counts)).repeat(counts)
    return parents, np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents]
