"""Word times, on sounds whose edges are known exactly."""

import numpy as np
import pytest

from chainlab import Recognizer
from chainlab.audio.pauses import levels
from chainlab.transcripts.boundaries import fit_to_loudness
from chainlab.transcripts.words import Word

RATE = 8000


def with_sounds(seconds, *spans, noise=1e-4):
    samples = np.random.default_rng(0).normal(0, noise, round(seconds * RATE))
    for start, end in spans:
        times = np.arange(round(start * RATE), round(end * RATE))
        samples[times] += 0.1 * np.sin(times)
    return samples


def times(words):
    return [(word.start, word.end) for word in words]


@pytest.mark.parametrize(
    ("found", "fitted"),
    [
        ([(0.8, 1.9)], [(1, 1.6)]),
        ([(1.1, 1.5)], [(1, 1.6)]),
        ([(1.2, 1.4)], [(1.2, 1.4)]),
        ([(0.9, 1.33), (1.33, 1.5)], [(1, 1.33), (1.33, 1.6)]),
    ],
    ids=["silence is dropped", "sound is taken in", "but not much", "running words"],
)
def test_edges_move_to_the_sound(found, fitted):
    words = [Word("A", *span) for span in found]
    assert times(fit_to_loudness(words, levels(with_sounds(3, (1, 1.6)), RATE))) == fitted


def test_in_loud_noise_edges_stay():
    word = Word("A", 0.8, 1.9)
    assert fit_to_loudness([word], levels(with_sounds(3, (1, 1.6), noise=0.07), RATE)) == [word]


def test_a_word_is_not_shrunk_onto_a_click():
    click = np.random.default_rng(0).normal(0, 1e-3, RATE)
    click[4000:4040] = 0.5
    word = Word("SEVENTEEN", 0.3, 0.7)
    (free,), (held,) = (fit_to_loudness([word], levels(click, RATE), least) for least in ([], [8]))
    assert free.end - free.start < 0.08 and held == word


class LateEngine:
    """Finds each sound, 0.05 s late."""

    batch_seconds, joined_seconds = 30, 0

    def recognise(self, pieces):
        return [self._words(np.flatnonzero(np.abs(piece) > 0.01) / RATE) for piece in pieces]

    def _words(self, loud):
        sounds = np.split(loud + 0.05, np.flatnonzero(np.diff(loud) > 0.1) + 1)
        return [Word("A", each[0], each[-1]) for each in sounds]


def test_times_count_from_the_recordings_start_across_cuts_and_silent_pieces():
    spans = [(second + 0.25, second + 1.5) for second in (*range(0, 30, 2), *range(80, 110, 2))]
    samples = with_sounds(111, *spans)
    assert times(Recognizer(LateEngine(), RATE).transcribe(samples, RATE).words) == spans
