"""The linear rules that settle a dispute, and that give a word's confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SUREST = 0.995
_LINEAR_UP_TO = 4.0


class Evidence(NamedTuple):
    """How the proposal compares with the first pass in one dispute."""

    network: float
    """Its score less the first pass's, as logs. So are the next two."""
    lm: float
    decoder: float
    extra_words: int
    unknown_words: int
    """Its words that the lexicon lacks. The network takes any sounds for those."""
    heard_confidence: float
    """Of the first pass's least sure word."""
    proposed_chance: float
    """The decoder's probability of its least likely word."""
    mean_confidence: float
    mean_chance: float
    """Over the whole utterance. They tell which of the two is at home in this kind of speech."""

    def inputs(self) -> NDArray[np.float64]:
        """A score counts for less as it grows, so that no one model can overrule the others."""
        scores = _LINEAR_UP_TO * np.arcsinh(np.array(self[:3]) / _LINEAR_UP_TO)
        counts = np.clip([self.extra_words, self.unknown_words], -3, 3)
        return np.concatenate([scores, counts, log_odds(self[5:]), [1]])


class Support(NamedTuple):
    """What speaks for a word of the result."""

    heard_confidence: float | None
    """None if the first pass did not have the word."""
    proposed_chance: float | None
    """None if the decoder did not."""
    lead: float
    """By how much it won its dispute; 0 if there was none."""
    margin: float
    """By how much the network prefers its phones to any others, for each phone."""

    def inputs(self) -> NDArray[np.float64]:
        chances = (self.heard_confidence, self.proposed_chance)
        odds = log_odds([0.5 if each is None else each for each in chances])
        lacking = [each is None for each in chances]
        return np.concatenate([odds, lacking, [np.log1p(self.lead), np.arcsinh(self.margin), 1]])


@dataclass(frozen=True)
class Weights:
    """What `bundle.json` has under `second_pass`. `english` takes the defaults.

    local/english_second_pass.py prints them.
    """

    dispute: Sequence[float] = (0.14, 0.2, 0.46, -0.3, 1.17, 0.0, 0.37, -0.76, 0.84, -0.22)
    confidence: Sequence[float] = (0.48, 0.62, -0.86, -2.0, 0.27, 0.06, 0.62)

    def lead_of_proposal(self, evidence: Evidence) -> float:
        """The log odds that it has fewer errors than the first pass there."""
        return float(evidence.inputs() @ np.array(self.dispute))

    def chance_of_being_right(self, support: Support) -> float:
        return float(0.5 + 0.5 * np.tanh(support.inputs() @ np.array(self.confidence) / 2))


def log_odds(chances: Sequence[float]) -> NDArray[np.float64]:
    clipped = np.clip(chances, 1 - _SUREST, _SUREST)
    return np.asarray(np.log(clipped / (1 - clipped)))
