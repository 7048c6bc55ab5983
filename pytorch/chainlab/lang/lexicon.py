"""Pronunciation lexicons: a word, then its phones, on each line."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from chainlab.errors import InputError
from chainlab.files.text import read_entries, split_words, write_lines
from chainlab.lang.stress import as_model_has

_VARIANT_MARK = re.compile(r"(?<=.)\(\d+\)$")
_RESERVED = re.compile(r"<eps>|</?s>|#\d+")
_COMMENT = re.compile(r"^(?:;;;|# )|\s#(?:\s|$)")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE]-?\d+)?")
_STRESS = re.compile(r"\d$")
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
    has_tab: bool


class WordList(NamedTuple):
    entries: list[Pronunciation]
    bare: dict[int, tuple[str, ...]]
    """By their numbers, the lines that give no phones: a word, or a name such as `Hong Kong`."""


def strip_variant(word: str) -> str:
    """Sphinx's dictionaries write a second pronunciation as `AND(2)`."""
    return _VARIANT_MARK.sub("", word)


def read_lexicon(path: Path, allowed_phones: Collection[str] | None = None) -> list[Pronunciation]:
    """The distinct entries, sorted.

    Columns of probabilities, as in `lexiconp.txt` and MFA's dictionaries, are passed over.
    """
    if not (entries := _entries(path, _read_lines(path, allowed_phones), allowed_phones)):
        raise InputError(path, "holds no words; write a word and its phones on each line")
    return entries


def read_word_list(path: Path, phones: Collection[str]) -> WordList:
    """A user's new words for a model with these `phones`, with or without pronunciations."""
    lines = _read_lines(path, phones)
    bare = {line.number: (line.word, *line.fields) for line in lines if _is_bare(line, phones)}
    pronounced = [line for line in lines if line.number not in bare]
    entries = _entries(path, pronounced, phones)
    if line := next(filter(_may_be_name, pronounced), None):
        problem = f"{' '.join((line.word, *line.fields))!r} may be a name, or a word and its phones"
        cure = "put a tab before phones, or each word of a name on its own line"
        raise InputError(path, f"{problem}; {cure}", line=line.number)
    return WordList(entries, bare)


def write_lexicon(path: Path, entries: Iterable[Pronunciation]) -> None:
    write_lines(path, (" ".join((word, *phones)) for word, phones in entries))


def _read_lines(path: Path, allowed_phones: Collection[str] | None) -> list[_Line]:
    has_comments = "#" not in (allowed_phones or ())
    return [line for each in read_entries(path) if (line := _parse(*each, has_comments))]


def _entries(
    path: Path, lines: Sequence[_Line], allowed_phones: Collection[str] | None
) -> list[Pronunciation]:
    everywhere = min((_leading_numbers(line.fields) for line in lines if line.fields), default=0)
    phone_set = {field for line in lines for field in line.fields}
    entries = set()
    for number, word, fields, sure_numbers, comment, _ in lines:
        phones = fields[max(everywhere, sure_numbers) :]
        if phone_set.issuperset(comment):  # then the # only divides syllables or words
            phones += comment
        if _RESERVED.fullmatch(word) and " ".join(phones).upper() == SILENCE:
            continue
        if allowed_phones:
            phones = as_model_has(phones, allowed_phones)
        if problem := _fault(word, phones, allowed_phones):
            raise InputError(path, problem, line=number)
        entries.add(Pronunciation(strip_variant(word), phones))
    return sorted(entries)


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
    comment = split_words(" ".join(comments))
    return _Line(number, "_".join(every[:length]), fields, sure, comment, len(columns) > 1)


def _is_bare(line: _Line, phones: Collection[str]) -> bool:
    """Mistyped phones, as `k aa1 l`, are still phones, and so get their message."""
    if line.has_tab or not line.fields:
        return not line.fields
    if line.word.istitle() and all(len(each) == 1 and each.isupper() for each in line.fields):
        return _may_be_name(line)
    folded = set(map(str.lower, phones))
    alike = [x for x in line.fields if folded & {x.lower(), _STRESS.sub("", x.lower())}]
    others = [x for x in line.fields if x not in alike and not _is_fraction(x)]
    longest_phone = 1 if line.word[1:].islower() and line.word.istitle() else 2
    return len(others) > len(alike) and max(map(len, others)) > longest_phone


def _may_be_name(line: _Line) -> bool:
    """Whether its phones are so few that they may be the rest of a name, as in `Vitamin D`."""
    letters = "".join(line.fields)
    is_short = len(line.fields) <= 2 and 2 * len(letters) <= len(line.word)
    return is_short and not line.has_tab and (line.word.istitle() or len(letters) == 1)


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
