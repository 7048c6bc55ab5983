"""What OpenGrm and `arpa2fst` read: training sentences, and ARPA files."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.text import read_entries, split_words, write_lines
from chainlab.kaldi.tables import read_symbols, read_table, write_symbols
from chainlab.lang.lexicon_fst import BACKOFF, EPSILON

_NOT_WORDS = (EPSILON, BACKOFF, "<s>", "</s>")
_SECTION = re.compile(r"\\(\d+)-grams:")
_MIN_SHARED_WORDS = 0.1


def write_lm_text(text: Path, lang: Path, target: Path) -> None:
    """Write `sentences.txt` and `vocabulary.txt`, and print the count that every word starts with.

    That is 1, or less where a large lexicon would drown a small text. The unknown word is in the
    vocabulary only if it occurs.
    """
    unknown = (lang / "oov.txt").read_text(encoding="utf-8").strip()
    known = _vocabulary(lang) - {unknown}
    sentences = [
        [word if word in known else unknown for word in split_words(transcript)]
        for transcript in read_table(text).values()
    ]
    write_lines(target / "sentences.txt", map(" ".join, filter(None, sentences)))
    write_symbols(target / "vocabulary.txt", [EPSILON, *sorted(known.union(*sentences))])
    print(min(1, sum(map(len, sentences)) / (2 * len(known))))


def print_arpa(arpa: Path, lang: Path) -> None:
    """Copy an ARPA file to standard output in the plain form that `arpa2fst` needs."""
    _check_coverage(arpa, read_arpa_words(arpa), _vocabulary(lang))
    for _, fields in _read_arpa(arpa):
        print(*fields)


def print_numbered_arpa(arpa: Path, lang: Path) -> None:
    """The same for `arpa-to-const-arpa`: words as numbers, and no n-grams of unknown ones."""
    _check_coverage(arpa, read_arpa_words(arpa), _vocabulary(lang))
    numbers = read_symbols(lang / "words.txt")
    for order, fields in _read_arpa(arpa):
        words = [numbers.get(word) for word in fields[1 : order + 1]]
        if None not in words:
            print(fields[0], *words, *fields[order + 1 :])


def write_unit_arpa(arpa: Path, units: Path) -> None:
    """Copy a CTC model's LM to `units/lm.arpa`, with the tabs that KenLM needs."""
    known = read_symbols(units / "units.txt").keys()
    if len(read_arpa_words(arpa) & known) <= len(known) / 2:
        problem = f"lacks most of the units in {units / 'units.txt'}; count those, and not words"
        raise InputError(arpa, problem)
    rows = (
        [fields[0], " ".join(fields[1 : order + 1]), *fields[order + 1 :]] if order else fields
        for order, fields in _read_arpa(arpa)
    )
    write_lines(units / "lm.arpa", map("\t".join, rows))


def read_arpa_words(arpa: Path) -> set[str]:
    words: set[str] = set()
    for order, fields in _read_arpa(arpa):
        if order > 1:
            break
        words.update(fields[1 : order + 1])
    return words.difference(_NOT_WORDS)


def _read_arpa(arpa: Path) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each line's fields, and its order if it is an n-gram, or else 0."""
    lines = read_entries(arpa)
    if not any(line == "\\data\\" for _, line in lines):
        raise InputError(arpa, "has no \\data\\ line; name a language model in ARPA format")
    yield 0, ("\\data\\",)
    order = 0
    for number, line in lines:
        if line == "\\end\\":
            yield 0, (f"\n{line}",)
            return
        if section := _SECTION.fullmatch(line):
            order = int(section[1])
            yield 0, (f"\n{line}",)
        elif order and not _is_ngram(fields := split_words(line), order):
            problem = f"expected a log probability, {order} word(s) and perhaps a back-off"
            raise InputError(arpa, problem, line=number)
        else:
            yield order, fields if order else (line,)
    raise InputError(arpa, "has no \\end\\ line, so it is cut short; copy it again")


def _is_ngram(fields: tuple[str, ...], order: int) -> bool:
    try:
        [float(number) for number in (fields[0], *fields[order + 1 :])]
    except ValueError:
        return False
    return len(fields) in (order + 1, order + 2)


def _check_coverage(arpa: Path, words: set[str], vocabulary: set[str]) -> None:
    shared = words & vocabulary
    if len(shared) <= _MIN_SHARED_WORDS * min(len(words), len(vocabulary)):
        problem = f"shares {len(shared)} of its {len(words)} words with the lexicon"
        raise InputError(arpa, f"{problem}; is the case the same?")
    if missing := sorted(words - shared - {"<unk>", "<UNK>"}):
        print(
            f"warning: {len(missing)} word(s) of {arpa} have no pronunciation and cannot be "
            f"recognised ({', '.join(missing[:5])}); add them with lexicon.extra_words",
            file=sys.stderr,
        )


def _vocabulary(lang: Path) -> set[str]:
    return set(read_symbols(lang / "words.txt")).difference(_NOT_WORDS)
