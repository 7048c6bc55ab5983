"""The best path through a loop of all phones, in all their contexts.

Any phone may follow any other, so only the best of those that end at a frame matters to the next.
That makes an exact Viterbi search ten times as fast as a beam search of the same graph.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import ChainlabError
from chainlab.features.front_end import Frames
from chainlab.kaldi.transitions import Transitions
from chainlab.kernels.compilation import kernel

_PHONE = np.dtype(
    [("first_pdf", "u4"), ("loop_pdf", "u4"), ("first_cost", "f4"), ("loop_cost", "f4")]
)
_TOKEN = np.dtype([("cost", "f4"), ("start", "i4")])
_ENDING = np.dtype([("phone", "i4"), ("start", "i4"), ("pause_start", "i4"), ("in_pause", "i4")])
"""Of one frame: the best phone that is not the pause, and whether the pause is better still."""


class PhoneLoop:
    def __init__(
        self, transitions: Transitions, pause: int, phones: Sequence[int], phone_cost: float
    ) -> None:
        """`pause` and `phones` are the transition-ids of first frames.

        Each phone costs `phone_cost`. The pause is free, but never follows itself.
        """
        if not phones:
            raise ChainlabError("the model has no phone but the pause; check its lexicon")
        self._ids, self._pdfs = np.array([pause, *phones]), transitions.pdfs
        self._costs = transitions.costs.copy()
        self._costs[self._ids[1:]] += phone_cost
        self._phones = np.empty(len(self._ids), _PHONE)
        for name, ids in (("first", self._ids), ("loop", self._ids - 1)):
            self._phones[f"{name}_pdf"] = self._pdfs[ids]
            self._phones[f"{name}_cost"] = self._costs[ids]

    def best_path(self, scores: Frames) -> tuple[NDArray[np.intp], Frames]:
        """For each frame, its transition-id, and its pdf's score less the transition's cost."""
        if scores.shape[1] <= (highest := self._pdfs.max()):
            raise ValueError(f"the model has {highest + 1} pdfs, not {scores.shape[1]}")
        tokens, endings = np.zeros(len(self._ids), _TOKEN), np.zeros(len(scores), _ENDING)
        tokens["cost"] = np.inf
        _advance(self._phones, np.ascontiguousarray(scores, np.float32), tokens, endings)
        ids = np.empty(len(scores), np.intp)
        _trace_back(endings, self._ids, ids)
        return ids, scores[np.arange(len(ids)), self._pdfs[ids]] - self._costs[ids]


@kernel
def _advance(phones: Any, scores: Any, tokens: Any, endings: Any) -> None:
    """Costs count from the last frame's best, so they stay exact however long the audio is."""
    best = best_of_speech = np.float32(0)
    for frame in range(len(scores)):
        row, least, winner = scores[frame], np.float32(np.inf), 1
        entry = best_of_speech - best
        for number in range(len(phones)):
            phone, token = phones[number], tokens[number]
            starting = entry + phone.first_cost - row[phone.first_pdf]
            staying = token.cost - best + phone.loop_cost - row[phone.loop_pdf]
            token.cost, entry = min(starting, staying), np.float32(0)
            token.start = frame if starting < staying else token.start
            if token.cost < least and number:
                least, winner = token.cost, number
        best, best_of_speech, ending = min(least, tokens[0].cost), least, endings[frame]
        ending.phone, ending.start = winner, tokens[winner].start
        ending.pause_start, ending.in_pause = tokens[0].start, best < least


@kernel
def _trace_back(endings: Any, first_ids: Any, ids: Any) -> None:
    end, in_pause = len(ids), False
    while end:
        ending = endings[end - 1]
        in_pause = ending.in_pause > 0 and not in_pause
        phone, start = (0, ending.pause_start) if in_pause else (ending.phone, ending.start)
        for frame in range(start, end):
            ids[frame] = first_ids[phone] - (frame > start)
        end = start
