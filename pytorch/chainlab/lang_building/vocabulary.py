"""The words that join the lexicon for decoding: those of `lm.text`, and a language's commonest."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import islice

from spellchecker import SpellChecker

from chainlab.errors import InputError
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lm.texts import Text
from chainlab.lang.pronouncer import Pronounced, Pronouncer
from chainlab.text.normalisation import Normaliser

# In a text of more words, one that occurs once and is in no dictionary is most likely a misprint.
_LARGE_TEXT = 1_000_000
_MIN_KNOWN_SHARE = 0.3
# The counts are of film subtitles. For speech of other kinds, flatter ones are nearer the truth.
_FLATTENING = 0.7
_CANDIDATES_PER_COMMON_WORD = 3


def words_of_texts(
    texts: Sequence[Text],
    pronouncer: Pronouncer,
    limit: int,
    given: Collection[str] = (),
    word_list: Collection[str] | None = None,
) -> Pronounced:
    """Up to `limit` words, commonest first in whichever text uses them most, and then `given`.

    With a `word_list`, a word is guessed only if that has it, or two of the sources do. The others
    are mostly misprints, garbled letters, and the names in one novel.
    """
    shares: dict[str, float] = {}
    doubtful, trusted, sources = set[str](), set[str](), Counter(list(given))
    for text in texts:
        counts = text.counts()
        total = sum(counts.values())
        sources.update(counts.keys())
        for word, count in counts.items():
            shares[word] = max(shares.get(word, 0), count / total)
            (doubtful if count == 1 and total > _LARGE_TEXT else trusted).add(word)
    lone = set[str]()
    if word_list is not None:
        lone = {word for word, count in sources.items() if count == 1 and word not in word_list}
    listed = {entry.word for entry in replace(pronouncer, guesses=False)(doubtful | lone).entries}
    ranked = sorted(shares.keys() & (trusted - lone | listed), key=lambda x: (-shares[x], x))
    found = pronouncer({*ranked[:limit], *({*given} - (lone - listed))})
    entries = sorted(found.entries, key=lambda each: -shares.get(each.word, 0))
    return Pronounced(entries, found.guessed)


def check_known(text: Text, vocabulary: Collection[str]) -> None:
    counts = text.counts()
    unknown = {word: count for word, count in counts.items() if word not in vocabulary}
    if (share := sum(unknown.values()) / sum(counts.values())) > 1 - _MIN_KNOWN_SHARE:
        commonest = ", ".join(sorted(unknown, key=lambda word: -unknown[word])[:3])
        problem = f"{share:.0%} of its words are left out of the vocabulary, such as {commonest}"
        cure = "check its language and script, the lexicon, and lm.text_words"
        raise InputError(text.name, f"{problem}; {cure}")


def word_frequencies(language: str | None, normalise: Normaliser) -> dict[str, float]:
    """Relative ones, commonest first. Empty for a language of which there is no list."""
    language = (language or "").partition("_")[0]
    if language not in SpellChecker.languages():
        return {}
    counts = Counter(SpellChecker(language).word_frequency.dictionary)
    return {normalise.in_case(word): count**_FLATTENING for word, count in counts.most_common()}


def listed_words(
    ranked: Iterable[str], pronouncer: Pronouncer, normalise: Normaliser, limit: int
) -> list[Pronunciation]:
    """The first `limit` words that need no guess, and that a transcript would spell so."""
    candidates = list(islice(ranked, _CANDIDATES_PER_COMMON_WORD * limit))
    entries = replace(pronouncer, guesses=False)(candidates).entries
    listed = {entry.word for entry in entries}
    usable = (word for word in candidates if word in listed and normalise(word) == (word,))
    chosen = set(islice(usable, limit))
    return [entry for entry in entries if entry.word in chosen]
