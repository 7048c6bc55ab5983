"""What a CTC network's outputs stand for, and the words that a path through them spells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chainlab.recognition.ctc.paths import Emission, LogProbabilities
from chainlab.text.units import TOKENISERS, Tokeniser
from chainlab.transcripts.words import Word


@dataclass(frozen=True)
class CtcOutputs:
    """What `bundle.json` says of a CTC network."""

    units: list[str]
    kind: str
    """Of the units, as in the setting `ctc.units`."""
    frame_seconds: float

    @property
    def tokeniser(self) -> Tokeniser:
        return TOKENISERS[self.kind]

    def words(self, emissions: Sequence[Emission], output: LogProbabilities) -> list[Word]:
        """A word lasts from its first unit to its last, and is as sure as the least sure."""
        units, words = [self.units[each.unit] for each in emissions], []
        for span in self.tokeniser.word_spans(units):
            own = emissions[span.start : span.stop]
            least = min(output[start:end, unit].max() for unit, start, end in own)
            text = self.tokeniser.word(units[span.start : span.stop])
            times = own[0].start * self.frame_seconds, own[-1].end * self.frame_seconds
            words.append(Word(text, *times, round(float(np.exp(least)), 2)))
        return words
