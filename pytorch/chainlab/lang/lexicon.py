"""Pronunciation lexicons: a word, then its phones, on each line."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from chainlab.errors import InputError
from chainlab.files.text import read_entries, split_words, write_lines

_VARIANT_MARK = re.compile(r"(?<=.)\(\d+\)$")
_RESERVED = re.compile(r"<eps>|</?s>|#\d+")
_PROBABILITY = re.compile(r"\d*\.\d+")


class Pronunciation(NamedTuple):
    word: str
    phones: tuple[str, ...]


def strip_variant(word: str) -> str:
    """Sphinx's dictionaries write a second pronunciation as `AND(2)`."""
    return _VARIANT_MARK.sub("", word)


def read_lexicon(
    path: Path, allowed_phones: Collection[str] | None = None, *, bare_words: bool = False
) -> list[Pronunciation]:
    """The distinct entries, sorted. With `bare_words`, a line without phones is passed over."""
    entries = set()
    for number, line in read_entries(path):
        if line.startswith(";;;"):
            continue
        word, *phones = split_words(line)
        if bare_words and not phones:
            continue
        if problem := _fault(word, phones, allowed_phones):
            raise InputError(path, problem, line=number)
        entries.add(Pronunciation(strip_variant(word), tuple(phones)))
    if not (entries or bare_words):
        raise InputError(path, "holds no words; write a word and its phones on each line")
    return sorted(entries)


def write_lexicon(path: Path, entries: Iterable[Pronunciation]) -> None:
    write_lines(path, (" ".join((word, *phones)) for word, phones in entries))


def _fault(word: str, phones: list[str], allowed_phones: Collection[str] | None) -> str | None:
    if not phones:
        return f"{word!r} has no phones; write them after it, separated by spaces"
    if _PROBABILITY.fullmatch(phones[0]):
        return f"{phones[0]} looks like a probability; remove that column"
    for symbol in (word, *phones):
        if _RESERVED.fullmatch(symbol):
            return f"Kaldi reserves {symbol!r}; remove or rename it"
    for phone in phones:
        if allowed_phones is not None and phone not in allowed_phones:
            return f"the phone {phone!r} is not one of: {' '.join(sorted(allowed_phones))}"
    return None
