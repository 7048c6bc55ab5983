"""A quick look at the user's own training set, from which the tasks take their sizes."""

import random
import statistics
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from chainlab.audio.reading import find_audio, inspect
from chainlab.audio.source import AudioSource
from chainlab.audio.tracks import open_audio
from chainlab.audio.waveforms import source_of
from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.preparation import read_sets
from chainlab.errors import AudioError
from chainlab.kaldi.data_dir import Utterance
from chainlab.tasks.language import evident_language
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules

_SAMPLE = 100


class Survey(NamedTuple):
    hours: float
    speakers: int
    typical_seconds: float
    sample_rate: int
    vocabulary: int
    unknown_share: float = 0.0
    """Of dev's words, those that the training text lacks."""
    language: str | None = None


def survey_corpus(corpus: CorpusConfig) -> Survey | None:
    """None if no audio can be read. Stage 0 will say why."""
    sets = read_sets(corpus)[0]
    training = sets["train"]
    sample = list(_measure(random.Random(0).sample(training, min(_SAMPLE, len(training)))))
    if not sample:
        return None
    durations, rates = zip(*sample, strict=True)
    seconds = statistics.mean(durations) * len(training) + _seconds_in(corpus.untranscribed)
    known, held_out = Counter(_words(training)), list(_words(sets["dev"]))
    return Survey(
        hours=seconds / 3600,
        speakers=len({utterance.speaker for utterance in training}),
        typical_seconds=statistics.median(durations),
        sample_rate=statistics.median_low(rates),
        vocabulary=len(known),
        unknown_share=sum(word not in known for word in held_out) / max(1, len(held_out)),
        language=evident_language(known),
    )


def _words(utterances: list[Utterance]) -> Iterator[str]:
    normalise = Normaliser(TextRules("lower"))
    return (word for each in utterances for word in normalise(" ".join(each.words)))


def _seconds_in(folder: Path | None) -> float:
    """As the headers of some of its recordings say."""
    files, lengths = find_audio(folder) if folder and folder.is_dir() else [], []
    for path in random.Random(0).sample(files, min(_SAMPLE, len(files))):
        with suppress(AudioError), open_audio(AudioSource.of_file(path).on_track(0)) as audio:
            lengths.append(audio.stated_duration)
    return statistics.fmean(lengths or [0]) * len(files)


def _measure(utterances: list[Utterance]) -> Iterator[tuple[float, int]]:
    for utterance in utterances:
        with suppress(AudioError):
            source, (_, start, end, _) = source_of(utterance), utterance.span
            with open_audio(source) as audio:
                rate = audio.sample_rate
            yield max(0.1, (inspect(source).duration if end < 0 else end) - start), rate
