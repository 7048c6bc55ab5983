"""The lexicon of a chain bundle, with the phones as the model has them.

They may be marked by their place in the word. The word `<eps>` is the pause between words.
"""

import gzip
import zlib
from collections.abc import Iterable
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


def read_lexicon_of(bundle: Bundle) -> list[Pronunciation]:
    """Without the pause."""
    rows = map(str.split, lexicon_lines(bundle))
    return [Pronunciation(word, tuple(phones)) for word, *phones in rows if word != EPSILON]


def store_lexicon(bundle: Path, lines: Iterable[str]) -> None:
    text = "".join(f"{line}\n" for line in lines)
    with atomic_writer(bundle / STORED_LEXICON) as stream:
        stream.write(gzip.compress(text.encode(), compresslevel=6, mtime=0))
