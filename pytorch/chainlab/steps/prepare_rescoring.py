"""Prepares the language model that rescores lattices."""

import sys
from pathlib import Path

from chainlab.kaldi.tables import read_symbols
from chainlab.lang.lm.arpa import check_arpa, numbered_lines
from chainlab.lang.lm.symbols import read_vocabulary


def print_arpa(arpa: Path, lang: Path) -> None:
    """Print `arpa` with `lang`'s numbers for its words, as `arpa-to-const-arpa` needs it."""
    check_arpa(arpa, words := read_vocabulary(lang))
    lines = numbered_lines(arpa, read_symbols(lang / "words.txt"), words)
    sys.stdout.writelines(f"{line}\n" for line in lines)
