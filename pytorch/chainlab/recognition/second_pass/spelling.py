"""Gives the first pass's words the case and the punctuation of written text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from chainlab.text.normalisation import Normaliser

_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！")
_ENGLISH_I = re.compile(r"i('\w+)?")
_MAX_WORDS_TRIED = 4


class Spelling:
    def __init__(self, normalise: Normaliser, phrases: Iterable[str]) -> None:
        """The words of `phrases` keep the spelling that they have there."""
        self._is_english = (normalise.rules.language or "").startswith("en")
        self._given = {
            word: text[start:end]
            for text in map(normalise.visible, phrases)
            for word, start, end in normalise.with_spans(text)
            if text[start:end].casefold() == word.casefold() and not text.islower()
        }

    def plain(self, word: str) -> str:
        """As it most likely is within a sentence."""
        lower = word.lower() if word.isupper() else word
        is_capital = self._is_english and _ENGLISH_I.fullmatch(lower)
        return self._given.get(word) or (capitalised(lower) if is_capital else lower)

    def variants(self, words: Sequence[str]) -> list[tuple[str, ...]]:
        """Ways to write them, for the decoder to choose from: with no capitals, one or all."""
        plain = tuple(map(self.plain, words))
        if len(words) > _MAX_WORDS_TRIED:
            return [plain]
        capitals = tuple(self._given.get(x) or capitalised(self.plain(x)) for x in words)
        return list(dict.fromkeys([plain, capitals[:1] + plain[1:], capitals]))


def capitalised(text: str) -> str:
    """One that has capitals of its own, such as `iPhone`, stays as it is."""
    return text[:1].upper() + text[1:] if text.islower() else text


def closing_marks(text: str) -> str:
    """The punctuation at its end. A sign that is spoken, as in `25%`, is none."""
    end = len(text)
    while end and unicodedata.category(text[end - 1])[0] == "P" and text[end - 1] not in "%#&@":
        end -= 1
    return text[end:]


def ends_sentence(text: str) -> bool:
    return closing_marks(text).rstrip("\"'”’)").endswith(_SENTENCE_ENDS)
