"""The finished model that `lm.mixed_arpa` names, as one part of a mixture."""

from array import array
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from chainlab.errors import InputError
from chainlab.lang.lm.arpa import (
    END,
    START,
    UNKNOWN_SPELLINGS,
    check_marks,
    read_arpa,
    read_unigrams,
)
from chainlab.lang.ngram.listing import Ngrams
from chainlab.lang.ngram.trie import GAP
from chainlab.text.normalisation import Normaliser


@dataclass(frozen=True)
class GivenModel:
    path: Path
    spellings: dict[str, str]
    """From each word, as the transcripts would have it, to the file's likeliest spelling of it."""

    @classmethod
    def read(cls, path: Path, normalise: Normaliser) -> Self:
        """An entry that is several words to `normalise`, such as `well-known`, is left out."""
        unigrams, spellings = read_unigrams(path), dict[str, str]()
        check_marks(path, unigrams)
        entries = unigrams.keys() - {START, END, *UNKNOWN_SPELLINGS}
        for entry in sorted(entries, key=lambda entry: (-unigrams[entry], entry)):
            if len(words := normalise(entry)) == 1:
                spellings.setdefault(words[0], entry)
        return cls(path, spellings)

    def ngrams(self, numbers: Mapping[str, int], order: int) -> list[Ngrams]:
        """Those of at most `order` words, all of which are in `numbers`."""
        spellings = self.spellings | {START: START, END: END}
        own = {entry: numbers[word] for word, entry in spellings.items() if word in numbers}
        if own.keys() == {START, END}:
            raise InputError(self.path, "shares no word with the lexicon; check its language")
        words: dict[int, array[int]] = defaultdict(lambda: array("i"))
        logs: dict[int, array[float]] = defaultdict(lambda: array("d"))
        for length, (first, *fields) in read_arpa(self.path):
            if length > order:
                break
            if length:
                words[length].extend([own.get(entry, GAP) for entry in fields[:length]])
                logs[length].extend((float(first), float(fields[-1]) if fields[length:] else 0))
        orders = []
        for length in sorted(words):
            rows = np.frombuffer(words[length], np.int32).reshape(-1, length)
            is_known = (rows != GAP).all(axis=1)
            probabilities, backoffs = 10 ** np.frombuffer(logs[length]).reshape(-1, 2)[is_known].T
            probabilities[rows[is_known, -1] == numbers[START]] = 0
            orders.append(Ngrams(rows[is_known], probabilities, backoffs))
        return [each for each in orders if len(each.words)]
