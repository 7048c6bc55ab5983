"""Adds words to a bundle's lexicon, and mixes text into its language model."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

from chainlab.adaptation.output import Output
from chainlab.bundle.decoder import DECODER, FAVOURED
from chainlab.bundle.graphs import write_graphs
from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.files.text import read_entries, write_lines
from chainlab.lang.lexicon import read_word_list, write_lexicon
from chainlab.lang.lm.stored import adapted_model, read_ngrams
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.lm.texts import Text
from chainlab.lang_building.sources import read_text, text_files
from chainlab.lang_building.vocabulary import check_known, words_of_texts
from chainlab.search.vocabulary import Vocabulary

GUESSED_FILE = "guessed.txt"
_MAX_TEXT_WORDS, _MAX_NEW_WORDS = 20_000_000, 100_000


class Language:
    """It reads and checks all its input before anything is written."""

    def __init__(self, bundle: Bundle, words: Path | None, texts: Sequence[Path]) -> None:
        self._bundle = bundle
        self._old_words = Symbols.read(bundle.file("lang")).numbers.keys()
        for path in texts:
            text_files(path)
        self.vocabulary = Vocabulary(bundle, words, bare_words=True)
        self._spellings: dict[str, str] = {}
        self._wanted = self._listed_words(words) if words else set[str]()
        self.texts: list[Text] = []
        if texts:
            normalise = self.vocabulary.normalise
            self._add(read_text(texts, normalise, _MAX_TEXT_WORDS, lambda *_: None))
            check_known(self.texts[0], self.vocabulary.words)

    def add_transcripts(self, transcripts: Iterable[Sequence[str]]) -> None:
        self._add(Text.of("the transcripts", transcripts))

    def write(self, output: Output, say: Callable[[str], None]) -> None:
        """Rewrite the lexicon and graphs of the draft, which is a copy of the bundle."""
        vocabulary, lexicon = self.vocabulary, self.vocabulary.lexicon()
        symbols = Symbols.of_lexicon(lexicon, vocabulary.unknown_word)
        say(f"{len(symbols.words - self._old_words):,} word(s) are new to the model")
        if vocabulary.guessed:
            write_lexicon(output.draft / GUESSED_FILE, vocabulary.guessed)
            listed = output.path / GUESSED_FILE
            say(f"guessed how {len(vocabulary.guessed):,} of them sound; check them in {listed}")
        stored = read_ngrams(self._bundle.file("lang"), symbols)
        model = adapted_model(stored, symbols, self.texts, self._wanted & symbols.words)
        write_graphs(output.draft, lexicon, model, say)
        if self._bundle.has(DECODER):
            self._write_favoured(output.draft, self._wanted | (symbols.words - self._old_words))

    def _write_favoured(self, bundle: Path, words: set[str]) -> None:
        """After those of earlier adaptations. A listed word keeps the user's spelling."""
        earlier = read_entries(self._bundle.path / FAVOURED) if self._bundle.has(FAVOURED) else ()
        spelt = (self._spellings.get(word, word.lower()) for word in sorted(words))
        write_lines(bundle / FAVOURED, dict.fromkeys([*(line for _, line in earlier), *spelt]))

    def _add(self, text: Text) -> None:
        self.vocabulary.add(words_of_texts([text], self.vocabulary.pronouncer(), _MAX_NEW_WORDS))
        self.texts.append(text)

    def _listed_words(self, path: Path) -> set[str]:
        """Those with phones are in the vocabulary already. The others are pronounced now."""
        normalise, listed = (
            self.vocabulary.normalise,
            read_word_list(path, self.vocabulary.plain_phones),
        )
        written = [*(entry.word for entry in listed.entries), *chain(*listed.bare.values())]
        self._spellings = {normalise.in_case(word): word for word in written}
        given = {normalise.in_case(entry.word) for entry in listed.entries}
        bare = {word: n for n, words in listed.bare.items() for word in normalise(" ".join(words))}
        if len(given) + len(bare) > _MAX_NEW_WORDS:
            raise InputError(path, f"has more than {_MAX_NEW_WORDS:,} words; list fewer")
        if unsaid := bare.keys() - self.vocabulary.pronounce(bare):
            word, known = min(unsaid, key=bare.__getitem__), " ".join(self.vocabulary.plain_phones)
            problem = f"found no pronunciation of {word!r}; write one after it, from: {known}"
            raise InputError(path, problem, line=bare[word])
        if not (wanted := {*given, *bare}.intersection(self.vocabulary.words)):
            raise InputError(path, "holds no words; write one on each line")
        return wanted
