"""An enhancer's output is used only where the recogniser is surer of it."""

from types import SimpleNamespace

import numpy as np
import pytest

from chainlab.recognition.enhanced import EnhancedEngine
from chainlab.transcripts.words import Word


def silencing_enhancer(rate):
    return SimpleNamespace(sample_rate=rate, stream=lambda blocks: map(np.zeros_like, blocks))


def engine_hearing(words_at):
    """`words_at` gives the confidences of the words that are heard in a piece, by its level."""

    def words(piece):
        assert len(piece) == 8001
        level = round(float(np.median(piece)), 2)
        return [Word(str(level), 0, 1, confidence) for confidence in words_at[level]]

    return SimpleNamespace(
        batch_seconds=10, joined_seconds=0, recognise=lambda pieces: list(map(words, pieces))
    )


@pytest.mark.parametrize("enhancer_rate", [8000, 16000, 22050])
@pytest.mark.parametrize(
    ("original", "mixed", "enhanced", "chosen"),
    [
        ([0.9], [0.8], [0.6], "1.0"),
        ([0.6], [0.9], [0.7], "0.5"),
        ([0.6], [0.7], [0.9], "0.0"),
        ([0.9], [0.9], [0.9], "1.0"),
        ([0.9, 0.9], [0.9], [1.0], "1.0"),  # a word that was lost with the noise
        ([0.9, 0.2, 0.3], [0.9, 0.2], [0.9], "0.0"),  # words that were only noise
    ],
)
def test_the_surest_attempt_is_kept(original, mixed, enhanced, chosen, enhancer_rate):
    inner = engine_hearing({1.0: original, 0.5: mixed, 0.0: enhanced})
    engine = EnhancedEngine(inner, silencing_enhancer(enhancer_rate), 16000)
    (words,) = engine.recognise([np.ones(round(8001 * engine.sample_rate / 16000), np.float32)])
    assert {word.text for word in words} == {chosen}


def test_each_piece_chooses_for_itself():
    inner = engine_hearing({1.0: [0.9], 0.5: [0.6], 0.0: [0.8], 0.4: [0.6], 0.2: [0.6]})
    engine = EnhancedEngine(inner, silencing_enhancer(16000), 16000)
    found = engine.recognise([np.full(8001, level, np.float32) for level in (1, 0.4)])
    assert [words[0].text for words in found] == ["1.0", "0.0"]
