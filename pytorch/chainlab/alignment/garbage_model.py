"""The garbage model: a phone that matches any speech, nearly as well as its true phones would.

Its score at each frame is that of the best path through a loop of all phones, which pays for each
phone that it uses. So the right word beats the garbage model, and the garbage model beats a wrong
word. It is one more column of the scores, and so costs a graph no more than any other phone.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from chainlab.alignment.phone_loop import PhoneLoop
from chainlab.bundle.manifest import Bundle
from chainlab.features.front_end import Frames
from chainlab.search.phone_graph import ANY_PHONE, HMM_FILES, NO_PHONE, Hmms

_PHONE_COST = 4.0
_FRAME_COST = 0.02
"""So that a pause is left to the pause."""
_IMPOSSIBLE = -30


class GarbageModel(Hmms):
    def __init__(self, bundle: Bundle, num_pdfs: int) -> None:
        super().__init__(*map(bundle.file, HMM_FILES))
        plain, self._num_pdfs = self.transitions, num_pdfs
        self.garbage = int(plain.phones.max()) + 1
        (pause,), phones = (self.first_frames(NO_PHONE, x) for x in (self.pause, ANY_PHONE))
        self._loop = PhoneLoop(plain, pause, phones, _PHONE_COST)
        self.transitions = replace(
            plain,
            phones=np.append(plain.phones, np.full(2, self.garbage, np.int32)),
            pdfs=np.append(plain.pdfs, np.full(2, num_pdfs, np.int32)),
            costs=np.append(plain.costs, np.full(2, _FRAME_COST, np.float32)),
        )

    def first_frames(self, left: int, phone: int) -> list[int]:
        if phone == self.garbage:
            return [len(self.transitions.phones) - 1]
        return super().first_frames(self.pause if left == self.garbage else left, phone)

    def with_garbage(self, scores: Frames) -> tuple[Frames, NDArray[np.bool_]]:
        """The scores with its column, and which frames the loop took for speech."""
        ids, own = self._loop.best_path(scores)
        return np.column_stack([scores, own]), self.transitions.phones[ids] != self.pause

    def scores_of_silence(self, frames: int) -> Frames:
        """For a muted microphone, which the network may never have heard."""
        scores = np.full((frames, self._num_pdfs), _IMPOSSIBLE, np.float32)
        scores[:, self.transitions.pdfs[self.transitions.phones == self.pause]] = 0
        return scores
