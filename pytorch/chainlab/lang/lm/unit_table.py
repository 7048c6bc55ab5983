"""An ARPA model of a CTC network's units, put into the form that the search maps."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from chainlab.errors import InputError
from chainlab.lang.lm.arpa import END, START, read_arpa, read_unigrams, share_of_unknown
from chainlab.lang.ngram.flat_trie import write_flat_trie
from chainlab.lang.ngram.table import NEVER, Costs, NgramTable, Rows

_Listed = dict[tuple[int, ...], tuple[float, float]]
"""The log10 probability and back-off of each n-gram of one order."""


def write_unit_lm(arpa: Path, units: Sequence[str], target: Path) -> None:
    """`units` starts with the blank. Those that the ARPA model lacks become rare ones."""
    symbols = [*units, START, END]
    listed = _read_ngrams(arpa, {symbol: number for number, symbol in enumerate(symbols)})
    lacking = [(number,) for number in range(len(symbols)) if (number,) not in listed[1]]
    rare = share_of_unknown(read_unigrams(arpa), max(len(lacking) - 1, 1))
    listed[1] |= dict.fromkeys(lacking, (rare, 0))
    orders, rows = [], dict[tuple[int, ...], int]({(): 0})
    for order in range(1, max(listed) + 1):
        ngrams = sorted(listed[order])
        try:
            histories = np.array([rows[ngram[:-1]] for ngram in ngrams], np.int32)
        except KeyError as error:
            history = " ".join(symbols[number] for number in error.args[0])
            problem = f"has n-grams that continue {history!r}, but does not list that itself"
            raise InputError(arpa, f"{problem}; estimate it again") from None
        words = np.array([ngram[-1] for ngram in ngrams], np.int32)
        costs = _costs([listed[order][ngram] for ngram in ngrams])
        orders.append(Rows(histories, words, costs[:, 0], costs[:, 1]))
        rows = {ngram: row for row, ngram in enumerate(ngrams)}
    target.parent.mkdir(exist_ok=True)
    write_flat_trie(target, NgramTable(orders, len(units), len(units) + 1))


def _read_ngrams(arpa: Path, numbers: dict[str, int]) -> dict[int, _Listed]:
    """By order. Those of other symbols can never be asked for, and are left out."""
    listed: dict[int, _Listed] = defaultdict(dict)
    for order, (log, *fields) in read_arpa(arpa):
        ngram = tuple([numbers.get(symbol, -1) for symbol in fields[:order]])
        if order and -1 not in ngram:
            listed[order][ngram] = (float(log), float(fields[-1]) if fields[order:] else 0)
    return listed


def _costs(logs: list[tuple[float, float]]) -> Costs:
    costs = -math.log(10) * np.array(logs).reshape(-1, 2)
    return np.asarray(np.fmin(costs, NEVER).clip(min=-NEVER), np.float32)
