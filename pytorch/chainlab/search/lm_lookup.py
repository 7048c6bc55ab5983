"""Looks words up in mapped language models, for the kernels in this folder and for Python.

Nothing has read the whole file, so each index that comes from it is checked before it is followed.
One that leads outside raises an IndexError.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.files.arrays import damaged
from chainlab.kernels.compilation import inlined, kernel, subroutine
from chainlab.lang.ngram.flat_grammar import FlatGrammar
from chainlab.lang.ngram.flat_trie import BLOCK, FlatTrie, map_flat_trie
from chainlab.lang.ngram.quantised import QuantisedColumn

NO_HISTORY = -1
_NONE = -1
_MAX_BACKOFFS = 100  # an FST of the user's may have a cycle of them


class NgramLm:
    """A stored n-gram model, which threads may share. Words are numbered as in its bundle."""

    def __init__(self, path: Path) -> None:
        self._path, self._trie = path, map_flat_trie(path)
        self.sentence_start, self.sentence_end = self._trie.start, self._trie.end

    def costs(self, words: Sequence[int], history: Sequence[int] = ()) -> NDArray[np.float64]:
        """The negative log probability of each word, after `history` and the words before it.

        A word that the model lacks is scored as its unknown word. Without one, the cost is
        infinite, and the next word has no history. A whole sentence costs
        `lm.costs([*words, lm.sentence_end], [lm.sentence_start]).sum()`.
        """
        history = history[-self._trie.order :]
        text = np.array([*history, *words], np.int64)
        costs, states = np.empty(len(text)), np.full((2, self._trie.order), NO_HISTORY, np.int64)
        with naming_damage(self._path):
            _score(self._trie, text, states, costs)
        return costs[len(history) :]


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """For a call to a kernel that looks words up in `path`."""
    try:
        yield
    except IndexError:
        raise damaged(path) from None


@kernel
def _score(lm: FlatTrie, text: Any, states: Any, costs: Any) -> None:
    for place, word in enumerate(text):
        costs[place] = ngram_cost(lm, states[place % 2], word, states[1 - place % 2])


@subroutine
def ngram_cost(lm: FlatTrie, before: Any, word: int, after: Any) -> float:
    """The cost of `word` in the state `before`. Fills in the state `after` it.

    A state's item n is the number of the history of the last n words; item 0 is the caller's.
    From the unigram up, each longer n-gram replaces the cost, or adds its history's back-off.
    """
    if not _has_word(lm, word):
        word = lm.unknown
    row = word if _has_word(lm, word) else _NONE
    cost = np.inf if row == _NONE else _cost(lm.ngrams, row)
    for length in range(1, lm.order):
        after[length], history = _history_of(lm, row), before[length]
        row = _NONE
        if history != NO_HISTORY:
            first, end = _key(lm.histories, history), _key(lm.histories, history + 1)
            row = _find(lm.ngrams, first, end, word)
            cost = cost + _cost(lm.histories, history) if row == _NONE else _cost(lm.ngrams, row)
    return cost


@subroutine
def grammar_cost(lm: FlatGrammar, state: int, word: int, is_end: bool) -> tuple[float, int]:
    """The cost of `word`, or of ending the sentence, and the state after it."""
    cost = 0.0
    for _ in range(_MAX_BACKOFFS):
        if not 0 <= state < len(lm.final_costs):
            raise IndexError
        if is_end and lm.final_costs[state] < np.inf:
            return cost + lm.final_costs[state], state
        first, end = lm.bounds[state], lm.bounds[state + 1]
        arc = _find(lm.arcs, first, end, word)
        if arc != _NONE:
            return cost + _cost(lm.arcs, arc), int(lm.targets[arc])
        if state == lm.no_history or first == end or _key(lm.arcs, first):
            break
        cost, state = cost + _cost(lm.arcs, first), lm.targets[first]
    return np.inf, lm.no_history


@inlined
def _has_word(lm: FlatTrie, word: int) -> bool:
    return 0 <= word < lm.vocabulary_size and _cost(lm.ngrams, word) < np.inf


@inlined
def _history_of(lm: FlatTrie, row: int) -> int:
    if row == _NONE:
        return NO_HISTORY
    block, bit = lm.blocks[row // BLOCK], 1 << row % BLOCK
    if not block & bit:
        return NO_HISTORY
    history, earlier = block >> BLOCK, block & (bit - 1)
    while earlier:  # LLVM makes one instruction of this count
        history, earlier = history + 1, earlier & (earlier - 1)
    if not 0 <= history < len(lm.histories.entries) - 1:
        raise IndexError
    return int(history)


@inlined
def _find(column: QuantisedColumn, first: int, end: int, key: int) -> int:
    """Binary search among the rows from `first` up to `end`."""
    if not 0 <= first <= end <= len(column.entries):
        raise IndexError
    row, count, above = first, end - first, (key + 1) << column.code_bits
    while count > 1:
        half = count // 2
        row += half if column.entries[row + half] < above else 0
        count -= half
    return row if count and _key(column, row) == key else _NONE


@inlined
def _key(column: QuantisedColumn, row: int) -> Any:
    return np.int64(column.entries[row]) >> column.code_bits


@inlined
def _cost(column: QuantisedColumn, row: int) -> float:
    return float(column.codebook[np.int64(column.entries[row]) & (len(column.codebook) - 1)])
