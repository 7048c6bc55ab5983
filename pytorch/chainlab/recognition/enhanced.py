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
from chainlab.recognition.online import OnlineDecoder, PauseDecoder
from chainlab.transcripts.words import Word

if TYPE_CHECKING:
    from chainlab.enhancement.enhancer import Enhancer

_STRENGTHS = (0.0, 0.5, 1.0)
"""The shares of enhanced audio in the mixtures that are tried. The first wins a tie."""


class EnhancedEngine:
    def __init__(self, engine: Engine, enhancer: "Enhancer", model_rate: int) -> None:
        self._engine, self._enhancer, self._model_rate = engine, enhancer, model_rate
        self.batch_seconds, self.joined_seconds = engine.batch_seconds, engine.joined_seconds
        self.sample_rate = max(model_rate, enhancer.sample_rate)
        """Of the pieces that it takes. An enhancer does worse without the top of its band."""

    def recognise(self, pieces: Sequence[Signal]) -> list[list[Word]]:
        mixtures = zip(*map(self._mixtures, pieces), strict=True)
        attempts = map(self._engine.recognise, mixtures)
        return [max(each, key=_sureness) for each in zip(*attempts, strict=True)]

    def online_decoder(self) -> OnlineDecoder:
        return PauseDecoder(self.recognise, self.sample_rate)

    def _mixtures(self, piece: Signal) -> list[Signal]:
        """One for each strength, at the model's rate."""
        own_rate = self._enhancer.sample_rate
        blocks = self._enhancer.stream([soxr.resample(piece, self.sample_rate, own_rate)])
        plain = soxr.resample(piece, self.sample_rate, self._model_rate)
        enhanced = soxr.resample(np.concatenate(list(blocks)), own_rate, self._model_rate)
        # Resampling twice may gain or lose a sample.
        enhanced = np.append(enhanced[: len(plain)], plain[len(enhanced) :])
        return [plain + strength * (enhanced - plain) for strength in _STRENGTHS]


def _sureness(words: Sequence[Word]) -> float:
    """The expected number of right words, less that of wrong ones."""
    return sum(2 * word.confidence - 1 for word in words)
