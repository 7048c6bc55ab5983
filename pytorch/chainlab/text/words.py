"""From a token, which is what stands between spaces, to words in the lexicon's spelling."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, cached_property

from chainlab.text.abbreviations import expand_abbreviation
from chainlab.text.rules import TextRules, change_case
from chainlab.text.spelling import Spelling

MARKER_SIGNS = ("!", "%")  # as in !SIL and %HESITATION
APOSTROPHES = str.maketrans("’‘ʼ`´", "'''''")
UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff])")

_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indian scripts
_GLOTTAL = "ʼ"  # a letter in many languages that have no code here
# Soft hyphens, marks of direction, variation selectors, and the stroke that stretches Arabic.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u0640\u180e\u200e\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]"
)
_LIGATURES_AND_WIDE_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\uff00-\uffef]+")
_RESERVED = re.compile(r"<eps>|</?s>|#\d+", re.IGNORECASE)  # in Kaldi's tables, but no words
_PIECE = re.compile(r"\S+")
_UNSPACED_PIECE = re.compile(f"{UNSPACED.pattern}[\u3099\u309a]?|(?:(?!{UNSPACED.pattern}).)+")
_CORE = re.compile("[LN](.*[LN])?M*")
_ASCII_CORE = re.compile(r"(?s)[^\W_](.*[^\W_])?")
_MAX_EDGE_MARKS = 3


def is_in_words(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" or character in f"'{_JOINERS}"


class WordRules:
    def __init__(self, rules: TextRules, known: Collection[str], spelling: Spelling) -> None:
        self._rules, self._known, self._spelling = rules, known, spelling
        self._apostrophes = dict(APOSTROPHES)
        if not rules.language:
            del self._apostrophes[ord(_GLOTTAL)]

    def in_case(self, token: str) -> str:
        cased = change_case(_plain(token), self._rules.case, self._rules.language)
        return unicodedata.normalize("NFC", cased.translate(self._apostrophes))

    def split(self, token: str) -> Iterator[tuple[str, int, int]]:
        """Each word, with its start and end in the token."""
        if self._rules.punctuation == "keep":
            if word := self._look_up(token) or self.in_case(token).replace("\u200b", ""):
                yield word, 0, len(token)
        elif found := self._as_abbreviation(token) or self.as_known_word(token):
            words, start, end = found
            yield from ((word, start, end) for word in words.split())
        else:
            marks = self._spelling.marks_in_words(token)
            spaced = "".join(x if _is_kept(x) or n in marks else " " for n, x in enumerate(token))
            for piece in _PIECE.finditer(spaced):
                for word, start, end in self._split_piece(piece[0]):
                    yield word, piece.start() + start, piece.start() + end

    def as_known_word(self, token: str) -> tuple[str, int, int] | None:
        """The longest word of the lexicon that is the token less some of the marks around it."""
        first, last = _core(token)
        if last - first == len(token) or first == last:
            return (word, 0, len(token)) if (word := self._look_up(token)) else None
        starts = range(max(0, first - _MAX_EDGE_MARKS), first + 1)
        ends = range(last, min(len(token), last + _MAX_EDGE_MARKS) + 1)
        spans = [(start, end) for start in starts for end in ends if start < end]
        # A full stop more likely ends the sentence than makes another word, as `A.` in CMUdict.
        spans.sort(key=lambda span: (token[span[1] - 1] == ".", span[0] - span[1]))
        for start, end in spans:
            if word := self._look_up(token[start:end]):
                return word, start, end
        return None

    def _split_piece(self, piece: str) -> Iterator[tuple[str, int, int]]:
        if found := self._as_abbreviation(piece) or self.as_known_word(piece):
            yield from ((word, found[1], found[2]) for word in found[0].split())
            return
        for part in _UNSPACED_PIECE.finditer(piece):
            start, end = _core(part[0])
            end += end in self._spelling.marks_in_words(part[0])
            if word := self._spelling.usual(self.in_case(part[0][start:end])):
                yield word, part.start() + start, part.start() + end

    def _as_abbreviation(self, token: str) -> tuple[str, int, int] | None:
        """A lexicon that has the abbreviation, and not the words that it stands for, keeps it."""
        start, end = _core(token)
        end += token[end : end + 1] == "."
        if not (spoken := expand_abbreviation(token[start:end], self._rules.language)):
            return None
        words = spoken.split()
        if self.as_known_word(token) and not all(map(self._look_up, words)):
            return None
        return " ".join(self._look_up(word) or self.in_case(word) for word in words), start, end

    def _look_up(self, written: str) -> str | None:
        plain = _plain(written)
        if _RESERVED.fullmatch(plain):
            return None
        if plain in self._known and (self._rules.case == "keep" or plain.startswith(MARKER_SIGNS)):
            return plain
        # Where case is kept, a capital may only show that a sentence starts.
        for case in ("keep", "lower") if self._rules.case == "keep" else (self._rules.case,):
            cased = unicodedata.normalize("NFC", change_case(plain, case, self._rules.language))
            if cased in self._known:
                return cased
            key = cased.translate(APOSTROPHES)
            if word := key if key in self._known else self._odd_spellings.get(key):
                return word
            if (usual := self._spelling.usual(key)) in self._known:
                return usual
            if not usual.isascii() and (word := self._unusual_spellings.get(usual)):
                return word
        return None

    @cached_property
    def _unusual_spellings(self) -> dict[str, str]:
        """The lexicon's words that have other marks, by their usual form if that is only one's."""
        forms = ((self._spelling.usual(word), word) for word in self._known)
        pairs = [pair for pair in forms if pair[0] != pair[1]]
        counts = Counter(usual for usual, _ in pairs)
        return {usual: word for usual, word in pairs if counts[usual] == 1}

    @cached_property
    def _odd_spellings(self) -> dict[str, str]:
        """The lexicon's words that have another apostrophe or case, by their usual form."""
        written = "\n".join(self._known)  # converted in one piece, which is many times quicker
        usual = change_case(written, self._rules.case, self._rules.language).translate(APOSTROPHES)
        pairs = zip(usual.split("\n"), written.split("\n"), strict=True) if usual != written else ()
        return dict(sorted(x for x in pairs if x[0] != x[1] and not x[1].startswith(MARKER_SIGNS)))


def _plain(token: str) -> str:
    if token.isascii():
        return token
    visible = _INVISIBLE.sub("", token)
    narrow = _LIGATURES_AND_WIDE_FORMS.sub(lambda m: unicodedata.normalize("NFKC", m[0]), visible)
    return unicodedata.normalize("NFC", narrow.replace(" ", ""))


@cache
def _is_kept(character: str) -> bool:
    return is_in_words(character.translate(APOSTROPHES)) or bool(_INVISIBLE.match(character))


@cache
def _kind(character: str) -> str:
    return " " if _INVISIBLE.match(character) else unicodedata.category(character)[0]


def _core(token: str) -> tuple[int, int]:
    """From the first letter or digit to the last, with its combining marks."""
    is_ascii = token.isascii()  # which has a quicker way
    found = _ASCII_CORE.search(token) if is_ascii else _CORE.search("".join(map(_kind, token)))
    return found.span() if found else (0, 0)
