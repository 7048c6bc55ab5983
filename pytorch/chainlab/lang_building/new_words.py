"""Adds the words that a lexicon lacks: those of the transcripts, and those for decoding."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from chainlab.config.data import LexiconConfig
from chainlab.errors import InputError
from chainlab.files.text import split_words
from chainlab.kaldi.tables import iterate_table
from chainlab.lang.cmudict import cmudict_phones
from chainlab.lang.dictionary import Dictionary, describe_unknown
from chainlab.lang.lexicon import read_lexicon, read_word_list, write_lexicon
from chainlab.lang.lm.arpa import read_arpa_words
from chainlab.lang.pronouncer import Pronounced, Pronouncer
from chainlab.text.rules import UNKNOWN_WORD

_GUESSED_FILE = "guessed.txt"
_MAX_UNKNOWN_SHARE = 0.5


def prepare_dict(
    corpus: Path, source: Path, target: Path, text: Path, config: LexiconConfig
) -> None:
    """Write the dict directory `target`. Guess or report the words of `text` that it lacks."""
    dictionary = Dictionary.read(source)
    known = {*dictionary.words, UNKNOWN_WORD}
    spoken = Counter(word for _, line in iterate_table(text) for word in split_words(line))
    found = Pronounced([], set())
    if config.g2p and (new := spoken.keys() - known):
        pronouncer = Pronouncer.for_corpus(corpus, dictionary, True, config.file)
        if pronouncer.source == "cmudict":  # nothing is trained yet, so any of its phones will do
            pronouncer = replace(pronouncer, phones=cmudict_phones())
        found = pronouncer(new)
        known |= {entry.word for entry in found.entries}
    missing = sum(count for word, count in spoken.items() if word not in known)
    if missing > _MAX_UNKNOWN_SHARE * spoken.total():
        raise InputError(
            source, f"in {text}, {describe_unknown(spoken, known)}; is the case the same?"
        )
    dictionary.with_entries(found.entries).with_unknown_word().write(target)
    _list_guesses(found, target)
    if missing:
        print(f"{text}: {describe_unknown(spoken, known)}")


def add_words(
    corpus: Path, dict_dir: Path, lang: Path, arpa: Path | None, config: LexiconConfig
) -> None:
    """Write `lang/dict`, with the extra words, and those of `arpa` that can be pronounced."""
    dictionary, extra = Dictionary.read(dict_dir), config.extra_words
    pronouncer = Pronouncer.for_corpus(corpus, dictionary, bool(config.g2p), config.file)
    given, lines = read_word_list(extra, dictionary.phones) if extra else ([], {})
    bare = {word: number for number, words in lines.items() for word in words}
    said = {entry.word for entry in given}
    new = set(bare)
    if arpa and (pronouncer.source or config.g2p):
        new |= _words_in_our_case(arpa, set(dictionary.words))
    found = pronouncer(new)
    if extra and (unsaid := bare.keys() - said - {entry.word for entry in found.entries}):
        word, phones = min(unsaid, key=bare.__getitem__), " ".join(sorted(dictionary.phones))
        problem = f"found no pronunciation of {word!r} in the model's phones; write one after it"
        raise InputError(extra, f"{problem}, from: {phones}", line=bare[word])
    # The user's pronunciation joins a dictionary's, but replaces a guess.
    corrected = said & (found.guessed | _guessed_words(dict_dir))
    kept = (each for each in [*dictionary.lexicon, *found.entries] if each.word not in corrected)
    replace(dictionary, lexicon=sorted({*kept, *given})).write(lang / "dict")
    _list_guesses(replace(found, guessed=found.guessed - corrected), lang)


def _list_guesses(found: Pronounced, folder: Path) -> None:
    """In the form in which the user can give them back."""
    if found.guessed:
        listed = folder / _GUESSED_FILE
        write_lexicon(listed, (each for each in found.entries if each.word in found.guessed))
        print(f"guessed how {len(found.guessed)} word(s) are pronounced; check them in {listed}")


def _guessed_words(dict_dir: Path) -> set[str]:
    listed = dict_dir / _GUESSED_FILE
    return {entry.word for entry in read_lexicon(listed)} if listed.exists() else set()


def _words_in_our_case(arpa: Path, known: set[str]) -> set[str]:
    """Words in another case could be pronounced, but would never match a transcript."""
    words, folded = read_arpa_words(arpa), set(map(str.lower, known))
    if 2 * len(words & known) < sum(word.lower() in folded for word in words):
        example = min(word for word in words - known if word.lower() in folded)
        raise InputError(arpa, f"has words such as {example!r}; write them in the lexicon's case")
    return words
