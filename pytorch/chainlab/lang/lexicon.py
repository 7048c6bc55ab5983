"""Pronunciation lexicons: a word, then its phones, on each line."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from chainlab.errors import InputError
from chainlab.files.text import read_entries, split_words, write_lines

_VARIANT_MARK = re.compile(r"(?<=.)\(\d+\)$")
_RESERVED = re.compile(r"<eps>|</?s>|#\d+")
_COMMENT = re.compile(r"^(?:;;;|# )|\s#(?:\s|$)")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE]-?\d+)?")
# MFA has the pronunciation's probability, and three numbers for the silence around it.
_MAX_NUMBERS = 4
SILENCE, SPOKEN_NOISE = "SIL", "SPN"


class Pronunciation(NamedTuple):
    word: str
    phones: tuple[str, ...]


class _Line(NamedTuple):
    number: int
    word: str
    fields: tuple[str, ...]
    sure_numbers: int
    """How many of the fields cannot be phones, though a digit may be one."""
    comment: tuple[str, ...]


def strip_variant(word: str) -> str:
    """Sphinx's dictionaries write a second pronunciation as `AND(2)`."""
    return _VARIANT_MARK.sub("", word)


def read_lexicon(
    path: Path, allowed_phones: Collection[str] | None = None, *, bare_words: bool = False
) -> list[Pronunciation]:
    """The distinct entries, sorted. With `bare_words`, a line without phones is passed over.

    Columns of probabilities, as in `lexiconp.txt` and MFA's dictionaries, are passed over too.
    """
    has_comments = "#" not in (allowed_phones or ())
    lines = [line for each in read_entries(path) if (line := _parse(*each, has_comments))]
    everywhere = min((_leading_numbers(line.fields) for line in lines if line.fields), default=0)
    phone_set = {field for line in lines for field in line.fields}
    entries = set()
    for number, word, fields, sure_numbers, comment in lines:
        phones = fields[max(everywhere, sure_numbers) :]
        if phone_set.issuperset(comment):  # then the # only divides syllables or words
            phones += comment
        is_only_silence = _RESERVED.fullmatch(word) and " ".join(phones).upper() == SILENCE
        if is_only_silence or (bare_words and not phones):
            continue
        if problem := _fault(word, phones, allowed_phones):
            raise InputError(path, problem, line=number)
        entries.add(Pronunciation(strip_variant(word), phones))
    if not (entries or bare_words):
        raise InputError(path, "holds no words; write a word and its phones on each line")
    return sorted(entries)


def write_lexicon(path: Path, entries: Iterable[Pronunciation]) -> None:
    write_lines(path, (" ".join((word, *phones)) for word, phones in entries))


def _parse(number: int, text: str, has_comments: bool) -> _Line | None:
    """Before a tab there may be a phrase, which becomes one word with underscores."""
    text, *comments = _COMMENT.split(text) if has_comments else [text]
    if not (columns := [words for each in text.split("\t") if (words := split_words(each))]):
        return None
    is_phrase = len(columns) > 1 and not _leading_numbers([*columns[0][1:], ""])
    every = [field for column in columns for field in column]
    length = len(columns[0]) if is_phrase else 1
    fields = tuple(every[length:])
    leading = fields[: _leading_numbers(fields)]
    sure = max((place for place, each in enumerate(leading, 1) if _is_fraction(each)), default=0)
    sure = max(sure, min(len(leading), len(columns) - 2))
    return _Line(number, "_".join(every[:length]), fields, sure, split_words(" ".join(comments)))


def _leading_numbers(fields: Sequence[str]) -> int:
    """Those before the last field, if the first could be a probability."""
    numbers = list(takewhile(_NUMBER.fullmatch, fields[:-1][:_MAX_NUMBERS]))
    return len(numbers) if numbers and float(numbers[0]) <= 1 else 0


def _is_fraction(field: str) -> bool:
    return not field.isdecimal() and bool(_NUMBER.fullmatch(field))


def _fault(word: str, phones: Sequence[str], allowed_phones: Collection[str] | None) -> str | None:
    if not phones:
        return f"{word!r} has no phones; write them after it, separated by spaces"
    if stray := next(filter(_is_fraction, phones), None):
        return f"{stray} is no phone; a probability goes straight after the word"
    for symbol in (word, *phones):
        if _RESERVED.fullmatch(symbol):
            return f"Kaldi reserves {symbol!r}; remove or rename it"
    for phone in phones:
        if allowed_phones is not None and phone not in allowed_phones:
            return f"the phone {phone!r} is not one of: {' '.join(sorted(allowed_phones))}"
    return None
