"""What OpenGrm and `arpa2fst` read: training sentences, and ARPA files."""

import re
import sys
from pathlib import Path

from chainlab.errors import InputError
from chainlab.formats.tables import read_symbols, read_table, write_symbols
from chainlab.formats.text import read_entries, split_words, write_lines
from chainlab.lang.lexicon_fst import BACKOFF, EPSILON

_NOT_WORDS = (EPSILON, BACKOFF, "<s>", "</s>")
_SECTION = re.compile(r"\\(\d+)-grams:")
_MIN_SHARED_WORDS = 0.1


def write_lm_text(text: Path, lang: Path, target: Path) -> None:
    """Write `sentences.txt` and `vocabulary.txt`. The unknown word is there only if it occurs."""
    unknown = (lang / "oov.txt").read_text(encoding="utf-8").strip()
    known = _vocabulary(lang) - {unknown}
    sentences = [
        [word if word in known else unknown for word in split_words(transcript)]
        for transcript in read_table(text).values()
    ]
    write_lines(target / "sentences.txt", map(" ".join, filter(None, sentences)))
    write_symbols(target / "vocabulary.txt", [EPSILON, *sorted(known.union(*sentences))])


def print_arpa(arpa: Path, lang: Path) -> None:
    """Copy an ARPA file to standard output in the plain form that `arpa2fst` needs."""
    lines = read_entries(arpa)
    if not any(line == "\\data\\" for _, line in lines):
        raise InputError(arpa, "has no \\data\\ line; name a language model in ARPA format")
    print("\\data\\")
    order = 0
    unigrams: set[str] = set()
    for number, line in lines:
        if line == "\\end\\":
            print(f"\n{line}")
            _check_coverage(arpa, unigrams, _vocabulary(lang))
            return
        if section := _SECTION.fullmatch(line):
            order = int(section[1])
            print()
        elif order:
            fields = split_words(line)
            if not _is_ngram(fields, order):
                problem = f"expected a log probability, {order} word(s) and perhaps a back-off"
                raise InputError(arpa, problem, line=number)
            if order == 1:
                unigrams.add(fields[1])
            line = " ".join(fields)
        print(line)
    raise InputError(arpa, "has no \\end\\ line, so it is cut short; copy it again")


def _is_ngram(fields: tuple[str, ...], order: int) -> bool:
    try:
        [float(number) for number in (fields[0], *fields[order + 1 :])]
    except ValueError:
        return False
    return len(fields) in (order + 1, order + 2)


def _check_coverage(arpa: Path, unigrams: set[str], vocabulary: set[str]) -> None:
    words = unigrams.difference(_NOT_WORDS)
    shared = words & vocabulary
    if len(shared) <= _MIN_SHARED_WORDS * min(len(words), len(vocabulary)):
        problem = f"shares {len(shared)} of its {len(words)} words with the lexicon"
        raise InputError(arpa, f"{problem}; is the case the same?")
    if missing := sorted(words - shared):
        print(
            f"warning: {len(missing)} word(s) of {arpa} have no pronunciation and cannot be "
            f"recognised ({', '.join(missing[:5])}); add them with lexicon.extra_words",
            file=sys.stderr,
        )


def _vocabulary(lang: Path) -> set[str]:
    return set(read_symbols(lang / "words.txt")).difference(_NOT_WORDS)
