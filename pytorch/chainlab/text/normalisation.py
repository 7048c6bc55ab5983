"""The normaliser: from text as people write it to the words that they say.

Transcripts, LM text, `align` and scoring all go through it. It takes out markup, spells out numbers
and the like, and then turns each remaining token into words.
"""

import re
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from chainlab.text.first_rules import FirstWordRules
from chainlab.text.markup import find_markup
from chainlab.text.rules import UNKNOWN_WORD, TextRules
from chainlab.text.words import WordRules

if TYPE_CHECKING:
    from chainlab.text.expressions import Expressions

_TOKEN = re.compile(r"\S+")
_CACHED_TOKENS = 2**19
_MAX_WORD_LENGTH = 100


class SpokenWord(NamedTuple):
    word: str
    start: int
    end: int
    """`text[start:end]` is what was written. All the words of `$3.50` have the same span."""


class Normaliser:
    def __init__(self, rules: TextRules, known: Collection[str] = ()) -> None:
        """A word in `known`, the lexicon, stays as the lexicon spells it, marks and all."""
        self.rules, self._known = rules, known
        self._tokens = (FirstWordRules if rules.version == 1 else WordRules)(rules, known)
        self._words_of = lru_cache(_CACHED_TOKENS)(self._split)

    def __call__(self, text: str) -> tuple[str, ...]:
        words: list[str] = []
        for start, end, spoken in self._parts(text):
            tokens = map(self._words_of, text[start:end].split())
            words += chain.from_iterable(tokens) if spoken is None else spoken
        return tuple(words)

    def with_spans(self, text: str) -> list[SpokenWord]:
        """The same words, each with its place in `text`."""
        words: list[SpokenWord] = []
        for start, end, spoken in self._parts(text):
            if spoken is not None:
                words += (SpokenWord(word, start, end) for word in spoken)
                continue
            for token in _TOKEN.finditer(text, start, end):
                for word, first, last in self._tokens.split(token[0]):
                    words.append(SpokenWord(word, token.start() + first, token.start() + last))
        return words

    def in_case(self, word: str) -> str:
        return self._tokens.in_case(word)

    def _split(self, token: str) -> tuple[str, ...]:
        return tuple(word for word, _, _ in self._tokens.split(token))

    def _parts(self, text: str) -> Iterator[tuple[int, int, tuple[str, ...] | None]]:
        """Spans that cover the text, each with its words, or with None if it is plain tokens."""
        reached = 0
        for start, end, has_sound in find_markup(text) if self.rules.version > 1 else ():
            if has_sound and text[start:end] in self._known:
                spoken: tuple[str, ...] = (text[start:end],)
            elif self._is_in_known_word(text, start, end):
                continue
            else:
                spoken = (UNKNOWN_WORD,) if has_sound else ()
            yield from self._spoken_parts(text, reached, start)
            yield start, end, spoken
            reached = end
        yield from self._spoken_parts(text, reached, len(text))

    def _spoken_parts(
        self, text: str, reached: int, limit: int
    ) -> Iterator[tuple[int, int, tuple[str, ...] | None]]:
        found = self._expressions.find(text, reached, limit) if self._expressions else ()
        for start, end, spoken in found:
            if not self._is_in_known_word(text, start, end):
                yield reached, start, None
                tokens = spoken.replace("-", " ").split()
                yield start, end, tuple(chain.from_iterable(map(self._words_of, tokens)))
                reached = end
        yield reached, limit, None

    def _is_in_known_word(self, text: str, start: int, end: int) -> bool:
        """As the `3` of `mp3`, or the colon of `tawe:`, if the lexicon has that word."""
        if not self._known or not isinstance(self._tokens, WordRules):
            return False
        before = text[max(0, start - _MAX_WORD_LENGTH) : start + 1].split()[-1][:-1]
        token = before + text[start : end + _MAX_WORD_LENGTH].split()[0]
        found = self._tokens.as_known_word(token)
        return bool(found and found[1] <= len(before) and len(before) + end - start <= found[2])

    @cached_property
    def _expressions(self) -> "Expressions | None":
        if not (language := self.rules.language):
            return None
        # CLDR's data is slow to load, and most commands need none of it.
        from chainlab.text.english import EnglishExpressions
        from chainlab.text.expressions import Expressions
        from chainlab.text.korean import KoreanExpressions

        special = {"en": EnglishExpressions, "ko": KoreanExpressions}
        return special.get(language.partition("_")[0], Expressions)(language)
