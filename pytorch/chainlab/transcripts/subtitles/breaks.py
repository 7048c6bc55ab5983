"""What lies between two words: a space or none, and a better or worse place for a break.

Punctuation and case say the most. Text that has neither is judged by its function words.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, pairwise

from chainlab.text.sentences import sentence_ends
from chainlab.text.words import UNSPACED


class Boundary(IntEnum):
    """A kind of place between two words. Its value is the cost of ending a cue there."""

    SENTENCE = 0
    CLAUSE = 2
    BEFORE_CONJUNCTION = 4
    BEFORE_PHRASE = 5
    WORD = 8
    WITHIN_PHRASE = 12
    WITHIN_NAME = 18
    """Or after an article."""
    AT_PUNCTUATION = 60
    """It would part a mark from its word."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_ARTICLES = _words(
    "a an the my your our their its mr mrs ms dr mister missus "
    "le la les un une el los las una il der ein eine einen einem einer"
)
_CONJUNCTIONS = _words(
    "and or but so because although though unless if when while whereas which who whose where"
)
_PREPOSITIONS = _words(
    "to in on at for with from by into about through between without than that "
    "after before during among against towards"
)
_OTHER_FUNCTION_WORDS = _words(
    "of i we they he she his very more most not "
    "is are was were has have had will would can could should"
)
_LEADING_WORDS = _CONJUNCTIONS | _PREPOSITIONS | _OTHER_FUNCTION_WORDS
_CLAUSE_END = re.compile(r"(?:[,;:،؛，、；：—–…)\]）]|--)[\"'’”»」』]*$")
_CLAUSE_START = re.compile(r"[(\[（「『“«¿¡—–]")
_OPENING_MARK = re.compile(r"[(\[（「『《〈【“¿¡]$|^«$")
# Small kana and the signs of length and repetition belong to the character before them.
_CLOSING_MARK = re.compile(
    r"[,.;:!?%)\]»”…]+$|[，。、；：！？％）」』》〉】ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ]"
)
_WIDE_MARK = re.compile("[\u3001-\u303f\uff01-\uff65]")
_HIRAGANA, _KATAKANA = re.compile("[ぁ-ゖ]"), re.compile("[ァ-ー]")
_CHINESE_SUFFIXES = frozenset("的了着著过過吗嗎呢吧啊们們")


def separator(before: str, after: str) -> str:
    """The space between two words. Chinese and Japanese have none."""
    edges = before.rstrip("“”‘’…—")[-1:] + after.lstrip("“”‘’…—")[:1]
    return "" if UNSPACED.search(edges) or _WIDE_MARK.search(edges) else " "


def boundaries(words: Sequence[str]) -> Iterator[Boundary]:
    """The boundary between each word and the next."""
    words = [word.replace(" »", "»") for word in words]  # French sets this closing mark apart
    sentence_starts = set(sentence_ends(" ".join(words), "en"))
    starts = accumulate(len(word) + 1 for word in words)
    for (before, after), start in zip(pairwise(words), starts, strict=False):
        if _OPENING_MARK.search(before) or _CLOSING_MARK.match(after):
            yield Boundary.AT_PUNCTUATION
        elif start in sentence_starts:
            yield Boundary.SENTENCE
        elif _CLAUSE_END.search(before) or _CLAUSE_START.match(after):
            yield Boundary.CLAUSE
        else:
            yield _spaced(before, after) if separator(before, after) else _unspaced(before, after)


def _spaced(before: str, after: str) -> Boundary:
    left, right = before.lower().lstrip("\"'“‘(["), after.lower()
    if left in _ARTICLES:
        return Boundary.WITHIN_NAME
    if left in _LEADING_WORDS:
        return Boundary.WITHIN_PHRASE
    if _is_capitalised(before) and (_is_capitalised(after) or after[0].isdecimal()):
        return Boundary.WITHIN_NAME
    if right in _CONJUNCTIONS:
        return Boundary.BEFORE_CONJUNCTION
    if right in _PREPOSITIONS:
        return Boundary.BEFORE_PHRASE
    return Boundary.WITHIN_PHRASE if before[-1].isdecimal() or right == "of" else Boundary.WORD


def _is_capitalised(word: str) -> bool:
    """As a name or an initial is. A word in capitals is not, since some models write only those."""
    word = word.lstrip("\"'“‘([")
    is_initial, is_pronoun = word[1:2] == ".", word[:2] in ("I'", "I’")
    return word[:1].isupper() and (is_initial or not word.isupper()) and not is_pronoun


def _unspaced(before: str, after: str) -> Boundary:
    """A Japanese phrase ends with its particles and endings, which are in hiragana."""
    left, right = before[-1], after[0]
    if _KATAKANA.match(left) and _KATAKANA.match(right):
        return Boundary.WITHIN_NAME
    if _HIRAGANA.match(right) or after in _CHINESE_SUFFIXES or left.isdecimal():
        return Boundary.WITHIN_PHRASE
    if _HIRAGANA.match(left) or left in _CHINESE_SUFFIXES:
        return Boundary.BEFORE_PHRASE
    return Boundary.WORD
