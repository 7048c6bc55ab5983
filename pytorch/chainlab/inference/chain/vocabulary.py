"""From text as a person wrote it to a bundle's words, and from any word to its phones."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from chainlab.bundle.manifest import Bundle
from chainlab.files.text import read_entries
from chainlab.inference.chain.word_spans import PhoneIds
from chainlab.inference.phrases import Phrases
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.directory import with_positions
from chainlab.lang.lexicon import Pronunciation, read_lexicon
from chainlab.lang.pronouncer import Pronouncer
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import UNKNOWN_WORD
from chainlab.text.stored_rules import bundle_rules

_POSITION = re.compile("_[BEIS]$")
_SHOWN_CHARACTERS = 120


class Spoken(NamedTuple):
    phrases: list[tuple[str, ...]]
    pronunciations: dict[str, list[PhoneIds]]


class Vocabulary:
    def __init__(self, bundle: Bundle, extra_words: Path | None = None) -> None:
        self.unknown_word = bundle.file("lang/oov.txt").read_text("utf-8").strip()
        self._phones = read_symbols(bundle.file("lang/phones.txt"))
        self.phone_names = {n: _POSITION.sub("", name) for name, n in self._phones.items()}
        # A word's pronunciations stay as lines of text, since most are never asked for.
        self._lexicon: dict[str, str] = defaultdict(str)
        for _, line in read_entries(bundle.file("lang/phones/align_lexicon.txt")):
            word, _, phones = line.split(maxsplit=2)
            self._lexicon[word] += f"{phones}\n"
        plain = {name for name in self.phone_names.values() if name[0] not in "<#"}
        rules = bundle_rules(bundle.manifest, self._lexicon)
        if extra_words:
            entries, in_case = read_lexicon(extra_words, plain), Normaliser(rules).in_case
            self._add([each._replace(word=in_case(each.word)) for each in entries])
        self.normalise = Normaliser(rules, set(self._lexicon))
        self._pronouncer = Pronouncer.for_bundle(bundle.path, bundle.manifest, plain)

    def pronounce(self, words: Collection[str]) -> dict[str, list[PhoneIds]]:
        """New words are pronounced as the model's own were. One that cannot be is left out."""
        self._add(self._pronouncer({word for word in words if word not in self._lexicon}).entries)
        return {word: self._ways(word) for word in sorted(set(words)) if word in self._lexicon}

    def speak(self, phrases: Phrases) -> Spoken:
        """Each distinct phrase's words, which all have pronunciations."""
        said = {number: self.normalise(text) for number, text in phrases.lines.items()}
        every_word = {word for words in said.values() for word in words}
        known = self.pronounce(every_word - {self.unknown_word, UNKNOWN_WORD})
        for number, words in said.items():
            shown = repr(textwrap.shorten(phrases.lines[number], _SHOWN_CHARACTERS))
            if not words:
                raise phrases.error(
                    f"{shown} has no words; write what is said, or remove it", number
                )
            if lacking := next((word for word in words if word not in known), None):
                what = "a note in brackets" if lacking == UNKNOWN_WORD else lacking
                problem = f"in {shown}, this model cannot pronounce {what}"
                raise phrases.error(
                    f"{problem}; spell it as words that it knows, or remove it", number
                )
        return Spoken(list(dict.fromkeys(said.values())), known)

    def _add(self, entries: Sequence[Pronunciation]) -> None:
        for word, phones in entries:
            marked = with_positions(phones)
            spoken = marked if marked[0] in self._phones else phones
            self._lexicon[word] += f"{' '.join(spoken)}\n"

    def _ways(self, word: str) -> list[PhoneIds]:
        lines = dict.fromkeys(self._lexicon[word].splitlines())
        return [tuple(self._phones[phone] for phone in line.split()) for line in lines]
