"""Finds each word's likeliest phones under a joint n-gram model, as Phonetisaurus stores one.

The model is an FST whose arcs each take one letter and give its phones, and whose epsilon arcs back
off to a shorter history. This is a Viterbi search of it, for many words at once, a letter at a
time. It spares the base package Phonetisaurus's programs, which take 100 MB.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.binary import BinaryReader
from chainlab.kaldi.fst import read_with_symbols

_BEAM = 12.0
_WORDS_AT_ONCE = 1000
_MAX_ORDER = 20  # so that a damaged model cannot back off for ever
_NO_PHONE, _JOINER = "_", "|"
_NONE = -1
_TOKEN = np.dtype(
    [(name, "i8") for name in ("word", "state", "parent", "output")] + [("cost", "f8")]
)

Tokens = NDArray[Any]
"""Of the type _TOKEN. A token's `parent` is its place among the tokens of the letter before."""


class JointModel:
    def __init__(self, reader: BinaryReader) -> None:
        fst, letters, outputs = read_with_symbols(reader)
        self._start, self._final_costs = fst.start, fst.final_costs
        self._labels = {letter: label for label, letter in letters.items()}
        self._phones = {
            label: [] if name == _NO_PHONE else name.split(_JOINER)
            for label, name in outputs.items()
        }
        keys = self._keys_of(fst.sources, fst.arcs["label"])
        order = keys.argsort(kind="stable")
        self._keys, self._arcs = keys[order], fst.arcs[order]

    def phones_of(self, words: Sequence[str]) -> Iterator[list[str]]:
        """For each word in turn. One that the model cannot spell has none."""
        for first in range(0, len(words), _WORDS_AT_ONCE):
            yield from self._search(words[first : first + _WORDS_AT_ONCE])

    def _search(self, words: Sequence[str]) -> list[list[str]]:
        lengths = np.array([len(word) for word in words])
        tokens = np.zeros(len(words), _TOKEN)
        tokens["word"], tokens["state"] = range(len(words)), self._start
        history: list[Tokens] = []
        found: list[list[str]] = [[] for _ in words]
        for place in range(lengths.max() + 1):
            history.append(tokens)
            tokens = tokens.copy()
            tokens["parent"] = range(len(tokens))
            tokens = self._with_backoffs(tokens)
            has_ended = lengths[tokens["word"]] == place
            for best in self._best_endings(tokens[has_ended]):
                found[best["word"]] = self._trace_back(history, best["parent"])
            labels = np.array([self._labels.get(word[place : place + 1], _NONE) for word in words])
            tokens = tokens[~has_ended]
            tokens = _pruned(self._follow(tokens, labels[tokens["word"]]), len(words))
        return found

    def _keys_of(self, states: NDArray[Any], labels: NDArray[Any] | int) -> NDArray[np.int64]:
        return (states.astype(np.int64) << 32) + labels

    def _follow(self, tokens: Tokens, labels: NDArray[Any] | int) -> Tokens:
        """A token at the end of each arc that has its token's label."""
        keys = self._keys_of(tokens["state"], labels)
        first = self._keys.searchsorted(keys)
        counts = self._keys.searchsorted(keys, "right") - first
        arcs = self._arcs[
            np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
        ]
        moved = tokens.repeat(counts)
        moved["state"], moved["output"] = arcs["target"], arcs["output"]
        moved["cost"] += arcs["cost"]
        return moved

    def _with_backoffs(self, tokens: Tokens) -> Tokens:
        levels = [tokens]
        while len(levels[-1]) and len(levels) <= _MAX_ORDER:
            levels.append(_merged(self._follow(levels[-1], 0)))
        return _merged(np.concatenate(levels))

    def _best_endings(self, tokens: Tokens) -> Tokens:
        tokens["cost"] += self._final_costs[tokens["state"]]
        tokens["state"] = _NONE
        return _merged(tokens[np.isfinite(tokens["cost"])])

    def _trace_back(self, history: Sequence[Tokens], place: int) -> list[str]:
        phones: list[str] = []
        for tokens in history[:0:-1]:
            phones[:0], place = self._phones[tokens["output"][place]], tokens["parent"][place]
        return phones


def _merged(tokens: Tokens) -> Tokens:
    """Of a word's tokens in one state, the cheapest."""
    places = (tokens["word"] << 32) + tokens["state"]
    order = np.lexsort((tokens["cost"], places))
    return tokens[order[np.unique(places[order], return_index=True)[1]]]


def _pruned(tokens: Tokens, num_words: int) -> Tokens:
    least = np.full(num_words, np.inf)
    np.minimum.at(least, tokens["word"], tokens["cost"])
    return _merged(tokens[tokens["cost"] <= least[tokens["word"]] + _BEAM])
