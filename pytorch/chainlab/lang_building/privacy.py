"""Keeps sentences that were said only once out of a language model.

An n-gram model that lists every n-gram of its text gives the sentences back: from a rare word,
there is only one way on. So an n-gram of the transcripts must recur before it is listed. The few
phrases of a closed vocabulary are what the model is there to recognise, and are all kept.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np

from chainlab.files.text import split_words
from chainlab.kaldi.tables import iterate_table

PRIVATE_MIN_COUNT = 2
MIN_OPEN_VOCABULARY = 300
MIN_SENTENCE_SECONDS = 1.5
# Most turns of a conversation are short, but its few sentences have many different words.
_MIN_CONVERSATION_VOCABULARY, _MIN_SENTENCE_WORDS = 1000, 4
_MAX_COMMAND_WORDS = 2


def choose_min_count(data: Path, setting: int | None) -> int:
    """The value of `lm.min_count` for the training set `data`."""
    return setting or (PRIVATE_MIN_COUNT if _has_open_vocabulary(data) else 1)


def min_count_for_adapting(
    transcripts: Iterable[Sequence[str]], vocabulary_size: int, setting: int | None
) -> int:
    """A few minutes have few words, so it is the model's vocabulary that is open or closed.

    Transcripts that are mostly of one or two words are commands, as in a closed vocabulary.
    """
    are_sentences = median(map(len, transcripts)) > _MAX_COMMAND_WORDS
    is_open = are_sentences and vocabulary_size >= MIN_OPEN_VOCABULARY
    return setting or (PRIVATE_MIN_COUNT if is_open else 1)


def describe_min_count(min_count: int) -> str:
    return (
        f"lm.min_count={min_count}: word sequences that are rarer in the transcripts are left out"
    )


def _has_open_vocabulary(data: Path) -> bool:
    transcripts = (split_words(line) for _, line in iterate_table(data / "text"))
    rows = iterate_table(data / "utt2dur") if (data / "utt2dur").exists() else ()
    durations = np.fromiter((float(seconds) for _, seconds in rows), float)
    if len(durations) and np.median(durations) < MIN_SENTENCE_SECONDS:
        sentences = (words for words in transcripts if len(words) >= _MIN_SENTENCE_WORDS)
        return len(set(chain.from_iterable(sentences))) >= _MIN_CONVERSATION_VOCABULARY
    return len(set(chain.from_iterable(transcripts))) >= MIN_OPEN_VOCABULARY
