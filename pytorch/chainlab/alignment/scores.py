"""All that the aligner keeps of a recording. The large parts are on the disk."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.acoustics.scores import Acoustics
from chainlab.alignment.edges import Edges
from chainlab.alignment.garbage_model import GarbageModel
from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import LEVELS_PER_SECOND, is_silent, levels
from chainlab.features.front_end import Frames
from chainlab.files.spool import Spool

_FRAMES_AT_ONCE = 2000


class ScoredPiece(NamedTuple):
    scores: Frames
    """By frame, with the garbage model's last."""
    is_speech: NDArray[np.bool_]
    loudness: Signal
    """By tick, which is a hundredth of a second. So are the spectra."""
    spectra: Frames


def score_piece(
    acoustics: Acoustics, hmms: GarbageModel, edges: Edges, samples: Signal
) -> ScoredPiece:
    rate = acoustics.front_end.sample_rate
    if is_silent(samples, rate):
        scores = hmms.scores_of_silence(int(len(samples) / rate / acoustics.frame_seconds))
    else:
        scores = acoustics.scores(samples)
    loudness = levels(samples, rate)
    return ScoredPiece(*hmms.with_garbage(scores), loudness, edges.frames(samples, len(loudness)))


class ScoredRecording:
    def __init__(self, acoustics: Acoustics, spectrum_dim: int) -> None:
        self.frame_seconds = acoustics.frame_seconds
        self._scores, self.spectra = Spool(acoustics.num_pdfs + 1), Spool(spectrum_dim)
        self._ticks, self._loudness, self._is_speech = array("i"), array("f"), bytearray()
        self._piece_starts = array("i")

    def append(self, piece: ScoredPiece) -> None:
        self._piece_starts.append(self.frames)
        ticks = np.arange(len(piece.scores)) * (self.frame_seconds * LEVELS_PER_SECOND)
        self._ticks.extend((len(self.spectra) + ticks.round().astype(int)).tolist())
        self._loudness.extend(piece.loudness.tolist())
        self._is_speech += piece.is_speech.tobytes()
        self._scores.append(piece.scores)
        self.spectra.append(piece.spectra)

    @property
    def frames(self) -> int:
        return len(self._scores)

    @property
    def loudness(self) -> Signal:
        return np.frombuffer(self._loudness, np.float32)

    @property
    def is_speech(self) -> NDArray[np.bool_]:
        return np.frombuffer(self._is_speech, np.bool_)

    def seconds(self, frame: int) -> float:
        """At the start of `frame`, which may be the one after the last."""
        tick = self._ticks[frame] if frame < self.frames else len(self.spectra)
        return tick / LEVELS_PER_SECOND

    def frames_within(self, start: float, end: float) -> range:
        """Those that lie wholly between two times in seconds."""
        last = end * LEVELS_PER_SECOND - self.frame_seconds * LEVELS_PER_SECOND
        return range(
            bisect_left(self._ticks, start * LEVELS_PER_SECOND), bisect_right(self._ticks, last)
        )

    def pieces(self, frames: range) -> Iterator[range]:
        """These frames, cut at the pauses at which the audio was."""
        inner = (start for start in self._piece_starts if frames.start < start < frames.stop)
        return starmap(range, pairwise([frames.start, *inner, frames.stop]))

    def scores(self, start: int, end: int) -> Iterator[Frames]:
        for first in range(start, end, _FRAMES_AT_ONCE):
            yield self._scores.read(first, min(first + _FRAMES_AT_ONCE, end))

    def close(self) -> None:
        self._scores.close()
        self.spectra.close()
