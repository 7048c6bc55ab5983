"""Recognition with an enhancer, whose output is used only where the recogniser is surer of it.

An enhancer takes away some speech with the noise. That harms a recogniser that copes with noise,
and no measure of the audio tells which kind one has. So each piece is recognised more than once.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import soxr

from chainlab.audio.distortion import Signal
from chainlab.recognition.engines import Engine
from chainlab.recognition.listening import Listener, PauseListener
from chainlab.transcripts.words import Word

if TYPE_CHECKING:
    from chainlab.enhancement.enhancer import Enhancer

_STRENGTHS = (0.0, 0.5, 1.0)
"""The shares of enhanced audio in the mixtures that are tried. The first wins a tie."""


class EnhancedEngine:
    def __init__(self, engine: Engine, enhancer: "Enhancer", sample_rate: int) -> None:
        self._engine, self._enhancer, self._rate = engine, enhancer, sample_rate
        self.batch_seconds, self.joined_seconds = engine.batch_seconds, engine.joined_seconds

    def recognise(self, pieces: Sequence[Signal]) -> list[list[Word]]:
        pairs = [(piece, self._enhanced(piece)) for piece in pieces]
        attempts = (
            self._engine.recognise([old + strength * (new - old) for old, new in pairs])
            for strength in _STRENGTHS
        )
        return [max(each, key=_sureness) for each in zip(*attempts, strict=True)]

    def listener(self) -> Listener:
        return PauseListener(self.recognise, self._rate)

    def _enhanced(self, piece: Signal) -> Signal:
        own_rate = self._enhancer.sample_rate
        blocks = self._enhancer.stream([soxr.resample(piece, self._rate, own_rate)])
        enhanced = soxr.resample(np.concatenate(list(blocks)), own_rate, self._rate)[: len(piece)]
        return np.append(enhanced, piece[len(enhanced) :])  # resampling may lose a sample


def _sureness(words: Sequence[Word]) -> float:
    """The expected number of right words, less that of wrong ones."""
    return sum(2 * word.confidence - 1 for word in words)
