"""A text as a language model counts it: sentences of numbered words."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chainlab.lang.lm.arpa import END, START
from chainlab.lang.ngram.trie import GAP, Indices
from chainlab.text.rules import UNKNOWN_WORD

_BETWEEN_SENTENCES = ""
_MARKS = (START, END, _BETWEEN_SENTENCES)


@dataclass(frozen=True)
class Text:
    name: str
    words: list[str]
    tokens: Indices
    """Places in `words`. Each sentence has <s> before it, and </s> and an empty word after it."""
    min_count: int = 1
    """How often an n-gram of this text must occur for a model to list it."""

    @classmethod
    def of(cls, name: str, sentences: Iterable[Sequence[str]]) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        tokens = array("i")
        for sentence in filter(None, sentences):
            tokens.extend(map(numbers.__getitem__, (START, *sentence, END, _BETWEEN_SENTENCES)))
        return cls(name, list(numbers), np.frombuffer(tokens, np.int32))

    def counts(self) -> dict[str, int]:
        """Of the spoken words."""
        tally = np.bincount(self.tokens).tolist()
        counts = {self.words[token]: count for token, count in enumerate(tally) if count}
        for mark in (*_MARKS, UNKNOWN_WORD):
            counts.pop(mark, None)
        return counts

    def sentences(self, step: int = 1) -> Iterator[list[str]]:
        """Every `step`th. <s> is the first word that was numbered."""
        starts = np.flatnonzero(self.tokens == 0).tolist()
        for start, following in islice(pairwise([*starts, len(self.tokens)]), 0, None, step):
            yield [self.words[token] for token in self.tokens[start + 1 : following - 2]]

    def sentence_lengths(self) -> NDArray[np.intp]:
        """In words, without the marks around each sentence."""
        return np.diff(np.flatnonzero(self.tokens == 0), append=len(self.tokens)) - len(_MARKS)

    def spoken_tokens(self) -> Indices:
        """All sentences in a row, without their marks."""
        is_spoken = np.array([word not in _MARKS for word in self.words])
        return self.tokens.compress(is_spoken[self.tokens])

    def select(self, is_kept: NDArray[np.bool_]) -> Self:
        """The text of the marked sentences."""
        sizes = self.sentence_lengths() + len(_MARKS)
        return replace(self, tokens=self.tokens[is_kept.repeat(sizes)])

    def divided(self, units: Mapping[str, Sequence[str]]) -> Self:
        """With each word that has `units` replaced by them."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        parts = [[numbers[x] for x in units.get(word, (word,))] for word in self.words]
        sizes = np.array([*map(len, parts)])
        lengths, ends = sizes[self.tokens], sizes.cumsum()[self.tokens]
        places = np.arange(lengths.sum()) + (ends - lengths.cumsum()).repeat(lengths)
        tokens = np.fromiter(chain.from_iterable(parts), np.int32)[places]
        return replace(self, words=list(numbers), tokens=tokens)

    def numbered(self, numbers: Mapping[str, int], unknown: int = GAP) -> Indices:
        """With a GAP after each sentence, and `unknown` for each word that has no number."""
        table = [numbers.get(word, unknown) if word else GAP for word in self.words]
        return np.array(table, np.int32)[self.tokens]
