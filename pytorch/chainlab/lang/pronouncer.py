"""The pronouncer: from a word to its pronunciations.

It asks the lexicon, then the source that the lexicon was made from (CMUdict or graphemes), and then
guesses, with a G2P model that it trains on CMUdict or on the lexicon.
"""

import sys
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from chainlab.files.text import write_lines
from chainlab.lang.cmudict import copy_cmudict, is_plain_word, look_up, read_cmudict
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.lexicon import Pronunciation, write_lexicon
from chainlab.lang.stress import as_model_has
from chainlab.text.g2p import MIN_WORDS, G2p
from chainlab.text.graphemes import graphemes, is_mark

BUNDLED_G2P = "g2p"
_SOURCE_FILE = "lexicon_source"
_NO_WORD_STARTS = ("<", "[", "#")

Phones = tuple[str, ...]


@dataclass(frozen=True)
class Pronounced:
    entries: list[Pronunciation]
    """Sorted. A word that could not be pronounced has none."""
    guessed: set[str]


@dataclass(frozen=True)
class Pronouncer:
    lexicon: Collection[Pronunciation]
    phones: Collection[str]
    """The model's phones of speech. It gives no new word another."""
    source: str | None
    """`cmudict` or `graphemes`, if the lexicon was made from one of them."""
    guesses: bool
    original: Path | None = None
    """The lexicon before any word was added. G2P learns from that, and so only once."""
    saved: Path | None = None
    """What `save` wrote, which then stands for the download and the training."""

    @classmethod
    def for_corpus(
        cls, corpus: Path, dictionary: Dictionary, guesses: bool, own_lexicon: Path | None = None
    ) -> Self:
        """`own_lexicon` is the setting `lexicon.file`."""
        phones = {phone for group in dictionary.nonsilence for phone in group}
        source = None if own_lexicon and guesses else recorded_source(corpus)
        return cls(
            dictionary.lexicon, phones, source, guesses, original_lexicon(corpus, own_lexicon)
        )

    @classmethod
    def for_bundle(cls, bundle: Path, manifest: Mapping[str, Any], phones: Collection[str]) -> Self:
        """For words that the bundle's lexicon lacks. One with no G2P model trains it when asked."""
        source, guesses = manifest.get("lexicon_source"), manifest.get("g2p", False)
        is_saved = guesses and (source != "cmudict" or (bundle / BUNDLED_G2P).exists())
        return cls((), phones, source, guesses, saved=bundle / BUNDLED_G2P if is_saved else None)

    def __call__(self, words: Collection[str]) -> Pronounced:
        found = {word: self._known[word] for word in words if word in self._known}
        new = {word for word in words if word not in found and not word.startswith(_NO_WORD_STARTS)}
        offered = self._from_source(new) if new else {}
        found |= {word: ways for word in offered if (ways := self._usable(offered[word]))}
        guessed = self._guess(new - found.keys()) if self.guesses else {}
        guessed = {word: as_model_has(way, self.phones) for word, way in guessed.items()}
        guessed = {word: way for word, way in guessed.items() if self._usable([way])}
        entries = [Pronunciation(word, way) for word, ways in found.items() for way in ways]
        return Pronounced(
            sorted([*entries, *map(Pronunciation._make, guessed.items())]), {*guessed}
        )

    def save(self, bundle: Path) -> dict[str, Any]:
        """Write all that it needs into a bundle, and return its entries for the manifest."""
        g2p = self._g2p if self.guesses and self.source != "graphemes" else None
        if g2p:
            g2p.save(bundle / BUNDLED_G2P)
            if self.source == "cmudict":
                copy_cmudict(bundle / BUNDLED_G2P)
        guesses = bool(g2p) or (self.guesses and self.source == "graphemes")
        return {"lexicon_source": self.source, "g2p": guesses}

    def _from_source(self, words: Collection[str]) -> Mapping[str, Iterable[Phones]]:
        if self.source == "graphemes":
            marks = self._marks_are_phones
            return {word: [graphemes(word, marks_are_phones=marks)] for word in words}
        entries = look_up(words, self.saved) if self.source else {}
        return {word: entries.get(word.upper(), ()) for word in words}

    def _guess(self, words: Collection[str]) -> Mapping[str, Phones]:
        if self.source == "graphemes":
            return {word: tuple(map(self._plain_letter, graphemes(word))) for word in words}
        # Digits and signs alone are no reason to train.
        words = [word for word in words if any(map(str.isalpha, word))]
        if words and not self._g2p:
            print(
                f"warning: the lexicon is too small to train G2P on, which takes {MIN_WORDS} "
                f"words, so {len(words)} that it lacks stay unknown, such as {min(words)}. "
                "Add them to it, or drop lexicon.file and set lexicon.source=graphemes",
                file=sys.stderr,
            )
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
    def _g2p(self) -> G2p | None:
        if self.saved:
            return G2p(self.saved)
        if self.source == "cmudict":
            return G2p.trained_on(cmudict_examples())
        lexicon = Dictionary.read(self.original).lexicon if self.original else self.lexicon
        examples = [each for each in lexicon if self._usable([each.phones])]  # not the noises
        is_enough = len({each.word for each in examples}) >= MIN_WORDS
        return G2p.trained_on(examples) if is_enough else None


def cmudict_examples(*, stressed: bool = False) -> list[Pronunciation]:
    """Its few words with digits would teach G2P to read numbers wrongly."""
    return [
        Pronunciation(word, phones)
        for word, ways in read_cmudict(stressed=stressed).items()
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


def original_lexicon(corpus: Path, own_lexicon: Path | None) -> Path | None:
    """What the dict directory is made from."""
    places = (own_lexicon, corpus / "dict", corpus / "lexicon.txt")
    return next((place for place in places if place and place.exists()), None)


def recorded_source(corpus: Path) -> str | None:
    record = corpus / _SOURCE_FILE
    return record.read_text().strip() if record.exists() else None
