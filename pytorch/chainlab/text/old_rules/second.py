"""Where version 2 differs from today's rules in markup and spelling."""

import re
from collections.abc import Iterable
from typing import Self

from chainlab.text.markup import Markup, looks_like_label
from chainlab.text.spelling import Spelling

_SOUND = re.compile(
    r"\b(laugh|cough|sigh|applau|music|noise|sound of|inaudible|unintelligible|crosstalk)", re.I
)


class SecondMarkup(Markup):
    """It judges a label or an aside by its looks alone."""

    def within(self, texts: Iterable[str]) -> Self:
        return self

    def is_label(self, found: re.Match[str]) -> bool:
        return looks_like_label(found["label"], found.string)

    def is_note(self, aside: str) -> bool:
        is_short = len(aside.split()) <= 3 and not re.search(r"\d", aside)
        return is_short or bool(_SOUND.search(aside))


class SecondSpelling(Spelling):
    """It splits a word at any mark but an apostrophe, and keeps vowel points."""

    def marks_in_words(self, token: str) -> set[int]:
        return set()

    def usual(self, word: str) -> str:
        return word
