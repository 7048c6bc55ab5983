"""Real speech for the bundle that the tests train."""

from functools import cache

import numpy as np
import soundfile

from chainlab import Recognizer
from chainlab.audio.pauses import levels
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.scoring.error_rate import count_errors

RATE = 8000


def learnt(tiny_run):
    return read_data_dir(tiny_run / "data/train")


def join_with_gaps(utterances, seed=0):
    """The samples, and where each clip's sound starts and ends in them."""
    generator, parts, spans = np.random.default_rng(seed), [], []
    for utterance in utterances:
        samples = soundfile.read(utterance.audio, dtype="float32")[0]
        loudness = levels(samples, RATE)
        first, last = np.flatnonzero(loudness > loudness.max() - 30)[[0, -1]]
        parts.append(np.zeros(generator.integers(RATE // 3, RATE), np.float32))
        start = sum(map(len, parts)) / RATE
        parts.append(samples)
        spans.append((start + first / 100, start + (last + 1) / 100))
    return np.concatenate([*parts, np.zeros(RATE // 2, np.float32)]), spans


def error_rate(utterances, hypotheses):
    return count_errors({each.id: each.words for each in utterances}, hypotheses).rate


def parse_text(output):
    return {line.split()[0]: line.split()[1:] for line in output.splitlines()}


@cache
def best_learnt(tiny_run, bundle):
    """The longest utterance that the model gets right. Which that is depends on rounding."""
    recognizer = Recognizer.load(bundle)

    def is_learnt(utterance):
        return recognizer.transcribe(utterance.audio).text == " ".join(utterance.words)

    found = next(filter(is_learnt, sorted(learnt(tiny_run), key=lambda each: -len(each.words))))
    assert len(found.words) >= 4
    return found
