"""Turns transcripts as people write them into the words of a lexicon."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

UNKNOWN_WORD = "<UNK>"
_MARKER = re.compile(r"(\[[\w-]+\]|<[\w-]+>)\W*")
_MARKER_SIGNS = ("!", "%")  # as in !SIL and %HESITATION
_APOSTROPHES = str.maketrans("’‘ʼ`´", "'''''")
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indian scripts
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff])")
_CASES: dict[str, Callable[[str], str]] = {"upper": str.upper, "lower": str.lower, "keep": str}
_ONE_CASE_SHARE = 0.9


def case_of(words: Collection[str]) -> str:
    """`upper` or `lower` if nearly all of the words that have a case agree, else `keep`."""
    cased = [word for word in words if word.upper() != word.lower() and not _MARKER.match(word)]
    for case in ("upper", "lower"):
        if sum(word == _CASES[case](word) for word in cased) >= _ONE_CASE_SHARE * len(cased):
            return case
    return "keep"


@dataclass(frozen=True)
class Normaliser:
    case: str
    removes_punctuation: bool
    known: Collection[str] = ()
    """A word that the lexicon has is left as it is, punctuation and all."""

    def __call__(self, tokens: Iterable[str]) -> tuple[str, ...]:
        return tuple(word for token in tokens for word in self._words(token))

    def in_case(self, token: str) -> str:
        return unicodedata.normalize("NFC", _CASES[self.case](token).translate(_APOSTROPHES))

    def _words(self, token: str) -> Iterator[str]:
        marker = _MARKER.fullmatch(token)
        cased = self.in_case(token)
        if marker:
            yield marker[1] if marker[1] in self.known else UNKNOWN_WORD
        elif token in self.known and (self.case == "keep" or token.startswith(_MARKER_SIGNS)):
            yield token
        elif not self.removes_punctuation:
            yield cased
        else:
            yield from self._without_punctuation(cased)

    def _without_punctuation(self, token: str) -> Iterator[str]:
        # A full stop goes even if the lexicon has the word with one, as CMU's has `A.`.
        spaced = "".join(each if _is_spelling(each) else " " for each in token)
        start, end = len(spaced) - len(spaced.lstrip()), len(spaced.rstrip())
        if token[start:end] in self.known:
            yield token[start:end]
            return
        for piece in spaced.split():
            if piece in self.known:
                yield piece
            else:
                yield from _UNSPACED.sub(r" \1 ", piece.strip("'")).split()


def _is_spelling(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" or character in f"'{_JOINERS}"
