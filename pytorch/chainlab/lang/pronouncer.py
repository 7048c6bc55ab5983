"""Pronunciations for words that come without: from the CMU dictionary, or from their letters."""

import unicodedata
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from anyascii import anyascii

from chainlab.errors import InputError
from chainlab.files.text import read_entries, split_words, write_lines
from chainlab.lang.cmudict import read_cmudict
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.language_model import read_arpa_words
from chainlab.lang.lexicon import Pronunciation, read_lexicon, write_lexicon

_SOURCE_FILE = "lexicon_source"


def pronounce(words: Collection[str], source: str) -> list[Pronunciation]:
    """For those of `words` that `source`, which is `cmudict` or `graphemes`, can say."""
    words = {word for word in words if not word.startswith(("<", "[", "#"))}
    if source == "graphemes":
        return sorted(Pronunciation(word, letters) for word in words if (letters := _letters(word)))
    known = read_cmudict() if words else {}
    return sorted(
        Pronunciation(word, each) for word in words for each in known.get(word.upper(), ())
    )


def write_spelled_lexicon(corpus: Path, words: Collection[str], source: str) -> None:
    """Write `lexicon.txt`, and record the source, so that words can be added from it later."""
    write_lexicon(corpus / "lexicon.txt", pronounce(words, source))
    write_lines(corpus / _SOURCE_FILE, [source])


def recorded_source(corpus: Path) -> str | None:
    record = corpus / _SOURCE_FILE
    return record.read_text().strip() if record.exists() else None


def add_words(
    corpus: Path, dict_dir: Path, target: Path, extra: Path | None, arpa: Path | None
) -> None:
    """Write a dict directory with the `extra` words, and those of `arpa` that can be pronounced."""
    dictionary, source = Dictionary.read(dict_dir), recorded_source(corpus)
    phones, added = dictionary.phones, []
    bare = _bare_words(extra) if extra else {}
    if source:
        new = bare.keys() | (_words_in_our_case(arpa, set(dictionary.words)) if arpa else set())
        spelled = pronounce(new.difference(dictionary.words), source)
        added = [entry for entry in spelled if phones.issuperset(entry.phones)]
    if extra:
        added += read_lexicon(extra, phones, bare_words=True)
        if unsaid := bare.keys() - {*dictionary.words, *(entry.word for entry in added)}:
            word = min(unsaid, key=bare.__getitem__)
            problem = (
                f"found no pronunciation of {word!r} in the model's phones; write one after it"
            )
            raise InputError(extra, f"{problem}, from: {' '.join(sorted(phones))}", line=bare[word])
    replace(dictionary, lexicon=sorted({*dictionary.lexicon, *added})).write(target)


def _words_in_our_case(arpa: Path, known: set[str]) -> set[str]:
    """Words in another case could be pronounced, but would never match a transcript."""
    words, folded = read_arpa_words(arpa), set(map(str.lower, known))
    if 2 * len(words & known) < sum(word.lower() in folded for word in words):
        example = min(word for word in words - known if word.lower() in folded)
        raise InputError(arpa, f"has words such as {example!r}; write them in the lexicon's case")
    return words


def _bare_words(path: Path) -> dict[str, int]:
    rows = ((split_words(line), number) for number, line in read_entries(path))
    return {words[0]: number for words, number in rows if len(words) == 1}


def _letters(word: str) -> tuple[str, ...]:
    """Chinese, Japanese and Korean have too many characters to be phones, so they are romanised."""
    wide = (anyascii(each) if unicodedata.east_asian_width(each) == "W" else each for each in word)
    return tuple(each for each in "".join(wide).lower() if unicodedata.category(each)[0] in "LMN")
