"""Aligned utterances, joined end to end, so that chunks of one length can be cut anywhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import soxr
from numpy.typing import NDArray

from chainlab.acoustics.scores import Acoustics
from chainlab.alignment.garbage_model import GarbageModel
from chainlab.alignment.stretch import Stretch, place_words
from chainlab.audio.distortion import Signal
from chainlab.features.front_end import Frames, dithered
from chainlab.files.atomic import atomic_writer
from chainlab.search.word_spans import PhoneIds

_MIN_MEAN_MARGIN = -4.0
"""Below this, the phones' times are too far off to learn from."""


class ScoredCopy(NamedTuple):
    frames: Frames
    scores: Frames
    """By output frame, with the garbage model's last."""
    is_speech: NDArray[np.bool_]


class Aligned(NamedTuple):
    frames: Frames
    """The network's input, a whole number of its output frames long."""
    ivector: Frames
    phones: list[int]
    starts: list[int]
    """In output frames, and then their number."""


def score_copy(
    acoustics: Acoustics, hmms: GarbageModel, samples: Signal, speed: float
) -> ScoredCopy:
    """Run the network over the utterance at another speed."""
    rate = acoustics.front_end.sample_rate
    (frames,) = acoustics.front_end.compute([dithered(soxr.resample(samples, rate * speed, rate))])
    return ScoredCopy(frames, *hmms.with_garbage(acoustics.scores_of_frames(frames)))


def align_copy(
    acoustics: Acoustics, hmms: GarbageModel, copy: ScoredCopy, ways: Sequence[Sequence[PhoneIds]]
) -> Aligned | None:
    """Force the words, which are pronounced in these `ways`. None if they do not fit."""
    frames, scores, _ = copy
    placed = place_words(hmms, Stretch(ways, lambda: [scores]))
    if not placed or np.mean(placed.margins) < _MIN_MEAN_MARGIN:
        return None
    frames, ivector = acoustics.network_input(frames)
    lacking = len(scores) * acoustics.subsampling - len(frames)
    frames = np.pad(frames, ((0, lacking), (0, 0)), "edge").astype(np.float16)
    ivector = np.zeros(0, np.float32) if ivector is None else ivector
    return Aligned(frames, ivector, placed.path.phones, placed.path.starts)


@dataclass(frozen=True)
class ConcatenatedUtterances:
    frames: Frames
    phones: NDArray[np.int32]
    phone_starts: NDArray[np.int32]
    """In output frames, and then their number. So are the utterances'."""
    ivectors: Frames
    utterance_starts: NDArray[np.int32]

    @classmethod
    def join(cls, utterances: Iterable[Aligned], pause: int) -> Self:
        frames, ivectors, phones, starts, reached = [], [], list[int](), list[int](), [0]
        for each in utterances:
            is_one_pause = phones[-1:] == each.phones[:1] == [pause]
            phones += each.phones[is_one_pause:]
            starts += (reached[-1] + start for start in each.starts[is_one_pause:-1])
            reached.append(reached[-1] + each.starts[-1])
            frames.append(each.frames)
            ivectors.append(each.ivector)
        numbers = (np.array(each, np.int32) for each in (phones, [*starts, reached[-1]], reached))
        phone_ids, phone_starts, utterance_starts = numbers
        return cls(
            np.concatenate(frames), phone_ids, phone_starts, np.stack(ivectors), utterance_starts
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        with atomic_writer(path) as stream:
            np.savez(stream, **vars(self))

    @property
    def output_frames(self) -> int:
        return int(self.phone_starts[-1])
