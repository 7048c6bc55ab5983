"""A user's ARPA file, as any toolkit writes it, put into the forms that ours read."""

import math
import re
import sys
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.text import is_binary, read_lines

START, END = "<s>", "</s>"
UNKNOWN_SPELLINGS = ("<UNK>", "<unk>")

_SECTION = re.compile(r"\\(\d+)-grams:")
_UNIGRAM_COUNT = re.compile(r"ngram\s+1\s*=.*")
# A no-break space is part of a word, as it is to the toolkits.
_FIELD = re.compile(r"[^ \t]+")
_NEVER = -99
_MIN_SHARED_WORDS = 0.1
_SHOWN_WORDS = 5


def read_unigrams(arpa: Path) -> dict[str, float]:
    """Each word's log10 probability. Only the start of the file is read."""
    unigrams = {}
    for order, fields in read_arpa(arpa):
        if order > 1:
            break
        if order:
            unigrams[fields[1]] = float(fields[0])
    return unigrams


def read_arpa_words(arpa: Path) -> set[str]:
    """Without the marks for a sentence's ends and for an unknown word."""
    return read_unigrams(arpa).keys() - {START, END, *UNKNOWN_SPELLINGS}


def check_marks(arpa: Path, unigrams: Collection[str]) -> None:
    if lacking := [mark for mark in (START, END) if mark not in unigrams]:
        problem = f"has no {' and no '.join(lacking)} among its 1-grams"
        raise InputError(arpa, f"{problem}; estimate it again with the marks for a sentence's ends")


def check_arpa(arpa: Path, vocabulary: Collection[str]) -> None:
    """Refuse a model that is of no use with these words, and warn of words that are lost."""
    unigrams = read_unigrams(arpa)
    check_marks(arpa, unigrams)
    words = unigrams.keys() - {START, END, *UNKNOWN_SPELLINGS}
    missing = sorted(word for word in words if word not in vocabulary)
    shared = len(words) - len(missing)
    if shared <= _MIN_SHARED_WORDS * min(len(words), len(vocabulary)):
        problem = f"shares {shared} of its {len(words)} words with the lexicon"
        raise InputError(arpa, f"{problem}; is the case the same?")
    if missing:
        problem = f"of {arpa} have no pronunciation and cannot be recognised"
        _warn(missing, problem, "add them with lexicon.extra_words")


def plain_lines(arpa: Path) -> Iterator[str]:
    """With a tab around each n-gram, as the format has it."""
    for order, fields in read_arpa(arpa):
        if order:
            yield "\t".join([fields[0], " ".join(fields[1 : order + 1]), *fields[order + 1 :]])
        else:
            yield fields[0]


def numbered_lines(arpa: Path, numbers: Mapping[str, int], words: Collection[str]) -> Iterator[str]:
    """For `arpa-to-const-arpa`: words as numbers, and no n-grams of words that have none.

    Those of `words` that the model lacks are added to it. Rescoring would otherwise drop each
    path that has one, and so at times a whole utterance.
    """
    unigrams = read_unigrams(arpa)
    lacking = sorted(word for word in words if word not in unigrams)
    cost = share_of_unknown(unigrams, len(lacking)) if lacking else 0
    if unscored := [word for word in lacking if word not in UNKNOWN_SPELLINGS]:
        _warn(unscored, f"of the lexicon are not in {arpa}", "they are rescored as rare words")
    number_of = {word: str(number) for word, number in numbers.items()}.__getitem__
    for order, fields in read_arpa(arpa):
        if order:
            try:
                fields[1 : order + 1] = map(number_of, fields[1 : order + 1])
            except KeyError:
                continue
            yield " ".join(fields)
        elif _UNIGRAM_COUNT.fullmatch(fields[0]):
            yield f"ngram 1={len(unigrams) + len(lacking)}"
        else:
            yield fields[0]
            if fields[0].endswith("\\1-grams:"):
                yield from (f"{cost:f} {number_of(word)}" for word in lacking)


def read_arpa(arpa: Path) -> Iterator[tuple[int, list[str]]]:
    """An n-gram's order and fields, in NFC. Any other line comes whole, with the order 0."""
    if is_binary(arpa):
        raise InputError(arpa, "is a binary file; name the ARPA text that it was built from")
    lines = read_lines(arpa)
    if not any(line.strip() == "\\data\\" for _, line in lines):
        problem = "has no \\data\\ line; name a model in ARPA format, or give plain text as lm.text"
        raise InputError(arpa, problem)
    yield 0, ["\\data\\"]
    order = 0
    for number, line in lines:
        is_plain = line.isascii()
        fields = line.split() if is_plain else _FIELD.findall(unicodedata.normalize("NFC", line))
        if not fields:
            continue
        if order and _is_ngram(fields, order):
            yield order, fields
        elif fields == ["\\end\\"]:
            yield 0, ["\n\\end\\"]
            return
        elif section := _SECTION.fullmatch(line.strip()):
            order = int(section[1])
            yield 0, [f"\n{section[0]}"]
        elif order:
            problem = f"expected a log probability, {order} word(s) and perhaps a back-off"
            raise InputError(arpa, problem, line=number)
        else:
            yield 0, [line.strip()]
    raise InputError(arpa, "has no \\end\\ line, so it is cut short; copy it again")


def _is_ngram(fields: list[str], order: int) -> bool:
    try:
        float(fields[0])
        if len(fields) == order + 2:
            float(fields[-1])
            return True
    except ValueError:
        return False
    return len(fields) == order + 1


def share_of_unknown(unigrams: dict[str, float], words: int) -> float:
    """The log10 probability of each of so many `words`: without <unk>, that of the rarest word."""
    possible = {word: value for word, value in unigrams.items() if value > _NEVER}
    for unknown in UNKNOWN_SPELLINGS:
        if unknown in possible:
            return possible[unknown] - math.log10(words)
    return min(possible.values())


def _warn(words: list[str], problem: str, outcome: str) -> None:
    shown = ", ".join(words[:_SHOWN_WORDS])
    print(f"warning: {len(words)} word(s) {problem} ({shown}); {outcome}", file=sys.stderr)
