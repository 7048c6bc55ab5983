"""The lexicon of a chain bundle, with the phones as the model has them.

They may be marked by their place in the word. The word `<eps>` is the pause between words.
"""

import gzip
import zlib
from bisect import bisect_left
from collections.abc import Collection, Container, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from chainlab.bundle.manifest import Bundle
from chainlab.files.arrays import damaged
from chainlab.files.atomic import atomic_writer
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lexicon_fst import EPSILON

STORED_LEXICON, STORED_LEXICON_FST = "lang/lexicon.txt.gz", "lang/L_disambig.fst.xz"


def lexicon_lines(bundle: Bundle) -> list[str]:
    """Each has a word and its phones, with one space between any two."""
    path = bundle.file(STORED_LEXICON)
    try:
        return gzip.decompress(path.read_bytes()).decode().split("\n")[:-1]
    except (EOFError, gzip.BadGzipFile, UnicodeError, zlib.error):
        raise damaged(path) from None


class Lexicon(Collection[str]):
    """Words and their pronunciations. It is ready at once, as it parses only what is asked for."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = sorted(lines)

    def __contains__(self, word: object) -> bool:
        return bool(self.ways(str(word)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def __len__(self) -> int:
        return len(self._words)

    def ways(self, word: str) -> list[tuple[str, ...]]:
        """The distinct pronunciations of `word`."""
        start, end = (bisect_left(self._lines, word + mark) for mark in " !")  # "!" follows " "
        lines = () if " " in word else dict.fromkeys(self._lines[start:end])
        return [tuple(line.split(" ")[1:]) for line in lines]

    def entries(self) -> Iterator[Pronunciation]:
        return (Pronunciation(word, tuple(phones)) for word, *phones in map(str.split, self._lines))

    def with_entries(self, entries: Iterable[Pronunciation]) -> "Lexicon":
        new = [" ".join((word, *phones)) for word, phones in entries]
        return Lexicon(self._lines + new) if new else self

    def without(self, words: Container[str]) -> "Lexicon":
        return Lexicon(line for line in self._lines if line.partition(" ")[0] not in words)

    @cached_property
    def _words(self) -> dict[str, None]:
        return dict.fromkeys([line.partition(" ")[0] for line in self._lines])


def read_lexicon_of(bundle: Bundle) -> list[Pronunciation]:
    """Without the pause."""
    return [each for each in Lexicon(lexicon_lines(bundle)).entries() if each.word != EPSILON]


def store_lexicon(bundle: Path, lines: Iterable[str]) -> None:
    text = "".join(f"{line}\n" for line in lines)
    with atomic_writer(bundle / STORED_LEXICON) as stream:
        stream.write(gzip.compress(text.encode(), compresslevel=6, mtime=0))
