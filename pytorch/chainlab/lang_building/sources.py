"""The texts that a language model counts: the transcripts, and the files of `lm.text`."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import psutil

from chainlab.config.data import LmConfig
from chainlab.errors import InputError
from chainlab.files.folders import visible_files
from chainlab.files.text import is_binary, read_entries, read_lines, split_words
from chainlab.kaldi.tables import iterate_table
from chainlab.lang.lm.texts import Text
from chainlab.text.normalisation import Normaliser
from chainlab.text.sentences import read_sentences

Progress = Callable[[int, int, str], None]
"""Takes how much is done, of how much, and of what."""

_ABOUT_THE_TEXTS = re.compile(r"(readme|licen[cs]e|copying|credits)(\.\w+)*", re.IGNORECASE)
_SENTENCES_PER_PASSAGE, _SENTENCES_PER_REPORT = 1000, 20000
_LINES_LOOKED_AT = 20
_MAX_WEIGHTS = 4
_BYTES_PER_WORD_AND_ORDER = 35
_MAX_WORDS = 500_000_000


def iterate_transcripts(path: Path) -> Iterator[tuple[str, ...]]:
    return (split_words(transcript) for _, transcript in iterate_table(path))


def read_held_out(corpus: Path) -> dict[str, list[tuple[str, ...]]]:
    """The transcripts of dev and of test. A set that `corpus` lacks is empty."""
    paths = {name: corpus / name / "text" for name in ("dev", "test")}
    return {name: [*iterate_transcripts(x)] if x.exists() else [] for name, x in paths.items()}


def text_files(path: Path, *, warn: bool = False) -> list[Path]:
    """The file `path`, or the texts in that folder. It reads only their first lines."""
    if not path.is_dir():
        if is_binary(path):
            raise InputError(path, "is a binary file; unpack it, or save it as plain UTF-8 text")
        files = [path]
    else:
        found = [each for each in visible_files(path) if not _ABOUT_THE_TEXTS.fullmatch(each.name)]
        files = [each for each in found if each.is_file() and not is_binary(each)]
        if found and not files:
            raise InputError(path, "holds only binary files; save them as plain UTF-8 text")
        if warn and (others := sorted({*found} - {*files})):
            note = f"{len(others)} file(s) of {path} are not plain text, and are left out"
            print(f"warning: {note}, such as {others[0].name}", file=sys.stderr)
    if not (files := list(filter(_has_text, files))):
        raise InputError(path, "holds no text; name sentences like those to be recognised")
    return files


def read_texts(config: LmConfig, normalise: Normaliser, progress: Progress) -> list[Text]:
    """Each path gets its own weight, unless there are so many that they are one collection."""
    paths, texts = config.text, list[Text]()
    room = psutil.virtual_memory().total // (_BYTES_PER_WORD_AND_ORDER * max(2, config.order))
    for group in [[path] for path in paths] if len(paths) <= _MAX_WEIGHTS else [paths]:
        limit = min(room, _MAX_WORDS) - sum(len(text.tokens) for text in texts)
        texts.append(read_text(group, normalise, limit, progress))
    return texts


def read_text(paths: Sequence[Path], normalise: Normaliser, limit: int, progress: Progress) -> Text:
    """Files and folders, as one text of at most `limit` words."""
    name = " and ".join(map(str, paths[:2])) + " and others" * (len(paths) > 2)
    files = [file for path in paths for file in text_files(path, warn=True)]

    def sentences() -> Iterator[tuple[str, ...]]:
        length = 0
        for done, file in enumerate(files):
            lines = (line for _, line in read_lines(file))
            written = read_sentences(lines, normalise.rules.language)
            for number, words in enumerate(_normalised(written, normalise)):
                if number % _SENTENCES_PER_REPORT == 0:
                    progress(done, len(files), f"reading lm.text: {length:,} words")
                if (length := length + len(words)) > limit:
                    problem = f"has more than the {limit:,} words that fit in this machine's memory"
                    raise InputError(name, f"{problem}; name a part of it, or lower lm.order")
                yield words

    text = Text.of(name, sentences())
    if not text.counts():
        raise InputError(name, "holds no words; name sentences like those to be recognised")
    return text


def _normalised(sentences: Iterator[str], normalise: Normaliser) -> Iterator[tuple[str, ...]]:
    """Labels and notes are sought in one passage at a time, since a file may hold many texts."""
    while passage := list(islice(sentences, _SENTENCES_PER_PASSAGE)):
        yield from map(normalise.within(passage), passage)


def _has_text(path: Path) -> bool:
    lines = [line for _, line in islice(read_entries(path), _LINES_LOOKED_AT)]
    if "\\data\\" in lines:
        raise InputError(path, "is a language model, and not text; give it as lm.arpa")
    return bool(lines)
