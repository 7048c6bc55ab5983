"""From text as a person wrote it to a bundle's words, and from any word to its phones."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from chainlab.bundle.lexicon import Lexicon, lexicon_lines
from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.directory import with_positions, without_position
from chainlab.lang.lexicon import Pronunciation, read_lexicon, read_word_list
from chainlab.lang.lexicon_fst import EPSILON
from chainlab.lang.pronouncer import Pronounced, Pronouncer
from chainlab.search.phrases import Phrases, shown
from chainlab.search.word_spans import PhoneIds
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import UNKNOWN_WORD, TextRules


class Spoken(NamedTuple):
    phrases: list[tuple[str, ...]]
    pronunciations: dict[str, list[PhoneIds]]


class Vocabulary:
    def __init__(
        self, bundle: Bundle, extra_words: Path | None = None, *, bare_words: bool = False
    ) -> None:
        """With `bare_words`, a line of `extra_words` that has no phones is passed over."""
        self.unknown_word = bundle.file("lang/oov.txt").read_text("utf-8").strip()
        self._phones = read_symbols(bundle.file("lang/phones.txt"))
        self.phone_names = {n: without_position(name) for name, n in self._phones.items()}
        self._lexicon = Lexicon(lexicon_lines(bundle))
        plain = {name for name in self.phone_names.values() if name[0] not in "<#"}
        self.plain_phones, self.guessed = sorted(plain), list[Pronunciation]()
        rules = bundle.section("text_rules", TextRules)
        if extra_words:
            entries, bare = read_word_list(extra_words, plain)
            if not bare_words and (bare or not entries):
                problem = "expected a word and then its phones, from: " + " ".join(
                    self.plain_phones
                )
                raise InputError(extra_words, problem, line=min(bare, default=None))
            in_case = Normaliser(rules).in_case
            self._add([each._replace(word=in_case(each.word)) for each in entries])
        self.normalise = Normaliser(rules, self._lexicon)
        self._pronouncer = Pronouncer.for_bundle(bundle.path, bundle.manifest, plain)

    @property
    def words(self) -> Collection[str]:
        return self._lexicon

    def replace_with(self, dictionary: Path) -> None:
        """The words of this file get its pronunciations, and no others."""
        found = read_lexicon(dictionary, self.plain_phones)
        entries = [each._replace(word=self.normalise.in_case(each.word)) for each in found]
        self._lexicon = self._lexicon.without({each.word for each in entries})
        self._add(entries)
        self.normalise = Normaliser(self.normalise.rules, self._lexicon)

    def lexicon(self) -> list[Pronunciation]:
        """With the phones as the model has them, which may be marked by their place in the word."""
        return sorted({each for each in self._lexicon.entries() if each.word != EPSILON})

    def pronouncer(self) -> Pronouncer:
        """One that also knows the lexicon."""
        return replace(self._pronouncer, lexicon=self.lexicon())

    def add(self, found: Pronounced) -> None:
        """A word that it has keeps its pronunciations."""
        new = [each for each in found.entries if each.word not in self._lexicon]
        self.guessed += (each for each in new if each.word in found.guessed)
        self._add(new)

    def pronounce(self, words: Collection[str]) -> dict[str, list[PhoneIds]]:
        """New words are pronounced as the model's own were. One that cannot be is left out."""
        self.add(self._pronouncer({word for word in words if word not in self._lexicon}))
        return {word: self._ways(word) for word in sorted(set(words)) if word in self._lexicon}

    def look_up(self, word: str) -> list[PhoneIds]:
        """Its pronunciations, if they are known without a search or a guess. Nothing is added."""
        if word in self._lexicon:
            return self._ways(word)
        is_spelt = self._pronouncer.source == "graphemes"
        entries = self._pronouncer([word]).entries if is_spelt else []
        return [tuple(map(self._phones.__getitem__, self._marked(each.phones))) for each in entries]

    def speak(self, phrases: Phrases) -> Spoken:
        """Each distinct phrase's words, which all have pronunciations."""
        said = {number: self.normalise(text) for number, text in phrases.lines.items()}
        for number in (number for number, words in said.items() if not words):
            problem = f"{shown(phrases.lines[number])} has no words"
            raise phrases.error(f"{problem}; write what is said, or remove it", number)
        return Spoken(list(dict.fromkeys(said.values())), self.pronounce_lines(said, phrases))

    def pronounce_lines(
        self, said: Mapping[int, Iterable[str]], phrases: Phrases
    ) -> dict[str, list[PhoneIds]]:
        """`said` has the words of each line of `phrases`. All must have pronunciations."""
        every_word = {word for words in said.values() for word in words}
        known = self.pronounce(every_word - {self.unknown_word, UNKNOWN_WORD})
        for number, words in said.items():
            if lacking := next((word for word in words if word not in known), None):
                what = "a note in brackets, or a sign" if lacking == UNKNOWN_WORD else lacking
                problem = f"in {shown(phrases.lines[number])}, this model cannot pronounce {what}"
                raise phrases.error(
                    f"{problem}; spell it as words that it knows, or remove it", number
                )
        return known

    def _add(self, entries: Sequence[Pronunciation]) -> None:
        marked = (Pronunciation(word, self._marked(phones)) for word, phones in entries)
        self._lexicon = self._lexicon.with_entries(marked)

    def _marked(self, phones: tuple[str, ...]) -> tuple[str, ...]:
        """By their places in the word, if the model's phones are."""
        marked = with_positions(phones)
        return marked if marked[0] in self._phones else phones

    def _ways(self, word: str) -> list[PhoneIds]:
        return [tuple(self._phones[phone] for phone in way) for way in self._lexicon.ways(word)]
