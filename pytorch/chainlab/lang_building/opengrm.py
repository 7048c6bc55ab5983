"""What OpenGrm reads to estimate a language model from the transcripts alone."""

from pathlib import Path

from chainlab.files.text import split_words, write_lines
from chainlab.kaldi.tables import read_table, write_symbols
from chainlab.lang.lexicon_fst import EPSILON
from chainlab.lang.lm.symbols import Symbols


def write_lm_text(text: Path, lang: Path, target: Path) -> None:
    """Write `sentences.txt` and `vocabulary.txt`, and print the count that every word starts with.

    That is 1, or less where a large lexicon would drown a small text. The unknown word is in the
    vocabulary only if it occurs.
    """
    symbols = Symbols.read(lang)
    known = symbols.words
    sentences = [
        [word if word in known else symbols.unknown for word in split_words(transcript)]
        for transcript in read_table(text).values()
    ]
    write_lines(target / "sentences.txt", map(" ".join, filter(None, sentences)))
    write_symbols(target / "vocabulary.txt", [EPSILON, *sorted(known.union(*sentences))])
    print(min(1, sum(map(len, sentences)) / (2 * len(known))))
