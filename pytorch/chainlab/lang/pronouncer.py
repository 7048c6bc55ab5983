"""The pronouncer: from a word to its pronunciations.

It asks the lexicon, then the source that the lexicon was made from (CMUdict or graphemes), and then
guesses, with a G2P model that it trains on CMUdict or on the lexicon.
"""

import sys
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from chainlab.errors import InputError
from chainlab.files.text import read_entries, split_words, write_lines
from chainlab.lang.arpa import read_arpa_words
from chainlab.lang.cmudict import copy_cmudict, is_plain_word, read_cmudict
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.lexicon import Pronunciation, read_lexicon, write_lexicon
from chainlab.text.g2p import MIN_WORDS, G2p
from chainlab.text.graphemes import graphemes, is_mark

GUESSED_FILE = "guessed.txt"
_BUNDLED = "g2p"
_SOURCE_FILE = "lexicon_source"
_NO_WORD_STARTS = ("<", "[", "#")

Phones = tuple[str, ...]


@dataclass(frozen=True)
class Pronounced:
    entries: list[Pronunciation]
    """Sorted. A word that could not be pronounced has none."""
    guessed: set[str]

    def write_guesses(self, folder: Path) -> None:
        """List them, if there are any, in the form in which the user can give them back."""
        if self.guessed:
            guesses = (each for each in self.entries if each.word in self.guessed)
            write_lexicon(folder / GUESSED_FILE, guesses)


@dataclass(frozen=True)
class Pronouncer:
    lexicon: Collection[Pronunciation]
    phones: Collection[str]
    """The model's phones of speech. It gives no new word another."""
    source: str | None
    """`cmudict` or `graphemes`, if the lexicon was made from one of them."""
    guesses: bool
    saved: Path | None = None
    """What `save` wrote, which then stands for the download and the training."""

    @classmethod
    def for_corpus(cls, corpus: Path, dictionary: Dictionary, guesses: bool) -> Self:
        phones = {phone for group in dictionary.nonsilence for phone in group}
        return cls(dictionary.lexicon, phones, recorded_source(corpus), guesses)

    @classmethod
    def for_bundle(cls, bundle: Path, manifest: Mapping[str, Any], phones: Collection[str]) -> Self:
        """For words that the bundle's lexicon lacks."""
        source, guesses = manifest.get("lexicon_source"), manifest.get("g2p", False)
        return cls((), phones, source, guesses, bundle / _BUNDLED if guesses else None)

    def __call__(self, words: Collection[str]) -> Pronounced:
        found = {word: self._known[word] for word in words if word in self._known}
        new = {word for word in words if word not in found and not word.startswith(_NO_WORD_STARTS)}
        found |= {word: ways for word in new if (ways := self._usable(self._from_source(word)))}
        guessed = self._guess(new - found.keys()) if self.guesses else {}
        guessed = {word: way for word, way in guessed.items() if self._usable([way])}
        entries = [Pronunciation(word, way) for word, ways in found.items() for way in ways]
        return Pronounced(
            sorted([*entries, *map(Pronunciation._make, guessed.items())]), {*guessed}
        )

    def save(self, bundle: Path) -> dict[str, Any]:
        """Write all that it needs into a bundle, and return its entries for the manifest."""
        g2p = self._g2p if self.guesses and self.source != "graphemes" else None
        if g2p:
            g2p.save(bundle / _BUNDLED)
            if self.source == "cmudict":
                copy_cmudict(bundle / _BUNDLED)
        guesses = bool(g2p) or (self.guesses and self.source == "graphemes")
        return {"lexicon_source": self.source, "g2p": guesses}

    def warn_if_too_small(self) -> None:
        """To be said early, so that the user can bring a larger dictionary before training."""
        if self.guesses and not self.source and self._is_too_small:
            print(
                f"warning: the lexicon is too small to train G2P on: it has fewer than {MIN_WORDS} "
                "words. Words that it lacks stay unknown. Give a larger lexicon.file, or drop that "
                "and set lexicon.source=graphemes; lexicon.g2p=false silences this",
                file=sys.stderr,
            )

    def _from_source(self, word: str) -> Iterable[Phones]:
        if self.source == "graphemes":
            return [graphemes(word, marks_are_phones=self._marks_are_phones)]
        if not self.source:
            return ()
        return (read_cmudict(self.saved) if self.saved else read_cmudict()).get(word.upper(), ())

    def _guess(self, words: Collection[str]) -> Mapping[str, Phones]:
        if self.source == "graphemes":
            return {word: tuple(map(self._plain_letter, graphemes(word))) for word in words}
        # Digits and signs alone are no reason to train.
        words = [word for word in words if any(map(str.isalpha, word))]
        return self._g2p.guess(words) if words and self._g2p else {}

    def _plain_letter(self, phone: str) -> str:
        """A letter with an accent that the training text never had loses it."""
        return phone if phone in self.phones else unicodedata.normalize("NFD", phone)[0]

    def _usable(self, ways: Iterable[Phones]) -> list[Phones]:
        return [way for way in ways if way and all(phone in self.phones for phone in way)]

    @cached_property
    def _known(self) -> dict[str, list[Phones]]:
        known = defaultdict(list)
        for word, phones in self.lexicon:
            known[word].append(phones)
        return dict(known)

    @cached_property
    def _marks_are_phones(self) -> bool:
        return any(map(is_mark, self.phones))

    @cached_property
    def _examples(self) -> list[Pronunciation]:
        """Markers, which are silence or noise, teach nothing."""
        if self.source == "cmudict":
            return cmudict_examples()
        return [each for each in self.lexicon if self._usable([each.phones])]

    @property
    def _is_too_small(self) -> bool:
        return len({each.word for each in self._examples}) < MIN_WORDS

    @cached_property
    def _g2p(self) -> G2p | None:
        if self.saved:
            return G2p(self.saved)
        return None if self._is_too_small else G2p.trained_on(self._examples)


def cmudict_examples() -> list[Pronunciation]:
    """Its few words with digits would teach G2P to read numbers wrongly."""
    return [
        Pronunciation(word, phones)
        for word, ways in read_cmudict().items()
        if is_plain_word(word) and not any(map(str.isdigit, word))
        for phones in ways
    ]


def write_corpus_lexicon(
    corpus: Path, words: Collection[str], source: str, *, marks_are_phones: bool = False
) -> set[str]:
    """Write `lexicon.txt` and record its source, for new words. Return the words that it has."""
    words = {word for word in words if not word.startswith(_NO_WORD_STARTS)}
    if source == "graphemes":
        pairs = [(word, graphemes(word, marks_are_phones=marks_are_phones)) for word in words]
    else:
        pairs = [(word, way) for word in words for way in read_cmudict().get(word.upper(), ())]
    entries = sorted(Pronunciation(word, phones) for word, phones in pairs if phones)
    write_lexicon(corpus / "lexicon.txt", entries)
    write_lines(corpus / _SOURCE_FILE, [source])
    return {entry.word for entry in entries}


def recorded_source(corpus: Path) -> str | None:
    record = corpus / _SOURCE_FILE
    return record.read_text().strip() if record.exists() else None


def add_words(
    corpus: Path,
    dict_dir: Path,
    target: Path,
    extra: Path | None,
    arpa: Path | None,
    guesses: bool = False,
) -> None:
    """Write a dict directory with the `extra` words, and those of `arpa` that can be pronounced."""
    dictionary = Dictionary.read(dict_dir)
    pronouncer, phones = Pronouncer.for_corpus(corpus, dictionary, guesses), dictionary.phones
    given = read_lexicon(extra, phones, bare_words=True) if extra else []
    bare, said = _bare_words(extra) if extra else {}, {entry.word for entry in given}
    new = set(bare)
    if arpa and (pronouncer.source or guesses):
        new |= _words_in_our_case(arpa, set(dictionary.words))
    found = pronouncer(new)
    found = Pronounced(
        [each for each in found.entries if each.word not in said & found.guessed],
        found.guessed - said,
    )
    if extra and (unsaid := bare.keys() - said - {entry.word for entry in found.entries}):
        word = min(unsaid, key=bare.__getitem__)
        problem = f"found no pronunciation of {word!r} in the model's phones; write one after it"
        raise InputError(extra, f"{problem}, from: {' '.join(sorted(phones))}", line=bare[word])
    corrected = said & _guessed_words(dict_dir)
    kept = (each for each in [*dictionary.lexicon, *found.entries] if each.word not in corrected)
    replace(dictionary, lexicon=sorted({*kept, *given})).write(target)
    found.write_guesses(target)


def _guessed_words(dict_dir: Path) -> set[str]:
    listed = dict_dir / GUESSED_FILE
    return {entry.word for entry in read_lexicon(listed)} if listed.exists() else set()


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
