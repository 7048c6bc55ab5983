"""Whether a transcript is of a recording, judged by the words that the aligner found in it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_EVEN_MARGIN, _MARGIN_SPREAD = -1.0, 1.25
"""A word whose phones each beat the garbage model by the first has a confidence of a half."""
_MIN_AGREEMENT, _MAX_WORDS_BY_CHANCE = 0.3, 4


class Agreement(NamedTuple):
    of_text: float
    """The share of the transcript's words that were said, each weighed by its confidence."""
    is_enough: bool


def confidence(margin: float) -> float:
    """The chance that a word was said, if its phones each beat the garbage model by `margin`."""
    return round((1 + math.tanh((margin - _EVEN_MARGIN) / (2 * _MARGIN_SPREAD))) / 2, 2)


def agreement(
    found: Iterable[tuple[float, slice]], words: int, is_speech: NDArray[np.bool_]
) -> Agreement:
    """`found` has the confidence and the frames of those of the `words` that got a place.

    The audio may be a small part of the text, or the text of the audio, but not both.
    """
    agreeing = covered = 0.0
    for sureness, frames in found:
        agreeing += sureness
        covered += sureness * is_speech[frames].sum()
    of_text, of_speech = agreeing / words, covered / max(1, is_speech.sum())
    share = max(of_text, of_speech) if agreeing > _MAX_WORDS_BY_CHANCE else of_text
    return Agreement(of_text, bool(share >= _MIN_AGREEMENT))
