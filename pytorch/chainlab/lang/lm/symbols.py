"""The words that a lang directory's language model may have, with their numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from chainlab.kaldi.tables import read_symbols
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.directory import word_symbols
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lexicon_fst import BACKOFF, EPSILON
from chainlab.lang.lm.arpa import END, START
from chainlab.lang.ngram.trie import Indices
from chainlab.lang.subwords import continues_word
from chainlab.text.rules import UNKNOWN_WORD

_NOT_WORDS = (EPSILON, BACKOFF, START, END)


@dataclass(frozen=True)
class Symbols:
    numbers: dict[str, int]
    unknown: str

    @classmethod
    def read(cls, lang: Path) -> Self:
        """A lang directory from elsewhere may have no numbers for <s> and </s>."""
        numbers = read_symbols(lang / "words.txt")
        for mark in (START, END):
            numbers.setdefault(mark, max(numbers.values()) + 1)
        return cls(numbers, (lang / "oov.txt").read_text(encoding="utf-8").strip())

    @classmethod
    def of(cls, dictionary: Dictionary) -> Self:
        """As the lang directory that is made from `dictionary` will have them."""
        return cls.of_lexicon(dictionary.with_unknown_word().lexicon, UNKNOWN_WORD)

    @classmethod
    def of_lexicon(cls, lexicon: Iterable[Pronunciation], unknown: str) -> Self:
        return cls({word: n for n, word in enumerate(word_symbols(lexicon))}, unknown)

    @cached_property
    def words(self) -> set[str]:
        """Those that can be recognised."""
        return self.numbers.keys() - {*_NOT_WORDS, self.unknown}

    @cached_property
    def known(self) -> dict[str, int]:
        """The numbers of those words, and of <s> and </s>."""
        return {word: self.numbers[word] for word in (*self.words, START, END)}

    @cached_property
    def kinds(self) -> Indices:
        """By number: 1 for a subword unit that continues a word, and otherwise 0."""
        return np.array([*map(continues_word, self.by_number)], np.int32)

    @cached_property
    def by_number(self) -> list[str]:
        names = {number: word for word, number in self.numbers.items()}
        return [names.get(number, "") for number in range(max(names) + 1)]


def read_vocabulary(lang: Path) -> set[str]:
    """With the unknown word."""
    return set(read_symbols(lang / "words.txt")).difference(_NOT_WORDS)


def has_subwords(lang: Path) -> bool:
    return any(map(continues_word, read_vocabulary(lang)))
