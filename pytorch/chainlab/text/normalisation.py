"""The normaliser: from text as people write it to the words that they say.

Transcripts, LM text, `align` and scoring all go through it. It takes out markup, spells out numbers
and the like, and then turns each remaining token into words.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, Self

from chainlab.text.markup import COLOUR_CODE, MARKUP_SIGN, Markup
from chainlab.text.old_rules.first import FirstWordRules
from chainlab.text.old_rules.second import SecondMarkup, SecondSpelling
from chainlab.text.omissions import Omission
from chainlab.text.rules import UNKNOWN_WORD, TextRules
from chainlab.text.spelling import Spelling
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
        self._markup = SecondMarkup() if rules.version < 3 else Markup()
        spelling = (SecondSpelling if rules.version < 3 else Spelling)(rules.language)
        self._tokens = (
            FirstWordRules(rules, known)
            if rules.version == 1
            else WordRules(rules, known, spelling)
        )
        self._words_of = lru_cache(_CACHED_TOKENS)(self._split)

    def within(self, texts: Iterable[str]) -> Self:
        """A normaliser for the texts of one document or corpus, which knows what recurs there."""
        informed = copy(self)
        informed._markup = self._markup.within(map(self.visible, texts))
        return informed

    def __call__(self, text: str) -> tuple[str, ...]:
        text = self.visible(text)
        if self._is_plain(text):
            return tuple(chain.from_iterable(map(self._words_of, text.split())))
        words: list[str] = []
        for start, end, spoken in self._parts(text):
            tokens = map(self._words_of, text[start:end].split())
            words += chain.from_iterable(tokens) if spoken is None else spoken
        return tuple(words)

    def with_spans(self, text: str) -> list[SpokenWord]:
        """The same words, each with its place in `visible(text)`."""
        text = self.visible(text)
        words: list[SpokenWord] = []
        for start, end, spoken in self._parts(text):
            if spoken is not None:
                words += (SpokenWord(word, start, end) for word in spoken)
                continue
            for token in _TOKEN.finditer(text, start, end):
                for word, first, last in self._tokens.split(token[0]):
                    words.append(SpokenWord(word, token.start() + first, token.start() + last))
        return words

    def omissions(self, text: str) -> Iterator[Omission]:
        """What is written in `text`, and was not turned into words."""
        if self._is_plain(text := self.visible(text)):
            return
        kinds = {start: kind for start, _, kind in self._markup.find(text)}
        for start, end, spoken in self._parts(text):
            kind = kinds.get(start, "unread")
            if spoken is not None and (kind == "label" or UNKNOWN_WORD in spoken):
                yield Omission(kind, text[start:end])

    def visible(self, text: str) -> str:
        """The text without a terminal's colour codes."""
        return COLOUR_CODE.sub("", text) if "\x1b" in text and self.rules.version > 2 else text

    def in_case(self, word: str) -> str:
        return self._tokens.in_case(word)

    def _is_plain(self, text: str) -> bool:
        """Most texts have no sign of markup or of an expression, and that is quick to see."""
        return not (self._has_clue(text) or MARKUP_SIGN.search(text))

    def _has_clue(self, text: str) -> bool:
        language = self.rules.language
        return bool(language and _expressions_class(language, self.rules.version).clue.search(text))

    def _split(self, token: str) -> tuple[str, ...]:
        return tuple(word for word, _, _ in self._tokens.split(token))

    def _parts(self, text: str) -> Iterator[tuple[int, int, tuple[str, ...] | None]]:
        """Spans that cover the text, each with its words, or with None if it is plain tokens."""
        reached = 0
        for start, end, kind in self._markup.find(text) if self.rules.version > 1 else ():
            if kind == "note" and text[start:end] in self._known:
                spoken: tuple[str, ...] = (text[start:end],)
            elif self._is_in_known_word(text, start, end):
                continue
            else:
                spoken = (UNKNOWN_WORD,) if kind == "note" else ()
            yield from self._spoken_parts(text, reached, start)
            yield start, end, spoken
            reached = end
        yield from self._spoken_parts(text, reached, len(text))

    def _spoken_parts(
        self, text: str, reached: int, limit: int
    ) -> Iterator[tuple[int, int, tuple[str, ...] | None]]:
        language, version = self.rules.language, self.rules.version
        found: Iterable[tuple[int, int, str]] = ()
        if language and self._has_clue(text):
            found = _expressions(language, version).find(text, reached, limit)
        for start, end, spoken in found:
            if not self._is_in_known_word(text, start, end):
                yield reached, start, None
                tokens = spoken.replace("-", " ").split()
                words = ((x,) if x == UNKNOWN_WORD else self._words_of(x) for x in tokens)
                yield start, end, tuple(chain.from_iterable(words))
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


@cache
def _expressions(language: str, version: int) -> "Expressions":
    """CLDR's data is slow to load, so this waits for a text that has an expression."""
    return _expressions_class(language, version)(language)


@cache
def _expressions_class(language: str, version: int) -> type["Expressions"]:
    from chainlab.text.chinese import ChineseExpressions, JapaneseExpressions
    from chainlab.text.english import EnglishExpressions
    from chainlab.text.expressions import Expressions
    from chainlab.text.german import GermanExpressions
    from chainlab.text.korean import KoreanExpressions
    from chainlab.text.old_rules import second_expressions as second

    code = language.partition("_")[0]
    if version < 3:
        old = {"en": second.SecondEnglish, "ko": second.SecondKorean}
        return old.get(code, second.SecondExpressions)
    special = {
        "de": GermanExpressions,
        "en": EnglishExpressions,
        "ja": JapaneseExpressions,
        "ko": KoreanExpressions,
        "yue": ChineseExpressions,
        "zh": ChineseExpressions,
    }
    return special.get(code, Expressions)
