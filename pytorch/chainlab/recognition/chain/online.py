"""Frame-by-frame recognition of a stream, and where its utterances end.

The front end, the i-vector and the network run on through the whole stream. Only the search starts
afresh with each utterance, which ends when its best path has been in a pause for long enough.
"""

from typing import NamedTuple

import numpy as np

from chainlab.acoustics.scores import Acoustics
from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import is_silent
from chainlab.features.front_end import Frames, dithered
from chainlab.features.ivector_extractor import IvectorStream
from chainlab.recognition.chain.decoder import Decoder
from chainlab.transcripts.boundaries import place_in_recording
from chainlab.transcripts.words import Transcript


class EndpointRule(NamedTuple):
    """An utterance ends once all three hold."""

    min_seconds: float
    min_pause: float
    max_cost: float
    """Of ending here. It is low after a whole sentence or phrase."""


_ENDPOINT_RULES = (
    EndpointRule(0, 0.5, 6),
    EndpointRule(0, 1, 8),
    EndpointRule(0, 2, np.inf),
    EndpointRule(20, 0.3, 8),
    EndpointRule(60, 0, np.inf),
)
# A word may have begun in the last frames of a pause, so the next search starts with them.
_OVERLAP_SECONDS = 0.3
_MAX_IDLE_SECONDS = 5


class FrameDecoder:
    def __init__(self, acoustics: Acoustics, decoder: Decoder) -> None:
        self._acoustics, self._decoder = acoustics, decoder
        self._rate = acoustics.front_end.sample_rate
        self._frame_samples = round(acoustics.frame_seconds * self._rate)
        self._noise, self._front_end = np.random.default_rng(0), acoustics.front_end.stream()
        self._ivectors = IvectorStream(acoustics.extractor) if acoustics.extractor else None
        self._network, self._search = acoustics.stream(), decoder.search()
        self._overlap = round(_OVERLAP_SECONDS / acoustics.frame_seconds)
        self._latest_scores: Frames = np.zeros((0, acoustics.num_pdfs), np.float32)
        self._received = self._sounded_until = 0
        self._start = 0
        """The sample at which the search began. `_samples` has all from there on."""
        self._samples: list[Signal] = [np.zeros(0, np.float32)]

    def accept(self, samples: Signal) -> Transcript | None:
        self._samples.append(samples)
        self._received += len(samples)
        if not is_silent(samples, self._rate):
            self._sounded_until = self._received
        self._advance(self._front_end.accept(dithered(samples, self._noise)), is_last=False)
        frames, seconds = self._search.frames, self._acoustics.frame_seconds
        # A network that never heard a muted microphone may take that for a word.
        muted = frames - (self._sounded_until - self._start) // self._frame_samples
        pause = max(self._decoder.trailing_pause(self._search), min(muted, frames))
        cost = self._search.cost_of_ending()
        if pause == frames and frames * seconds < _MAX_IDLE_SECONDS:
            return None
        if not any(
            frames * seconds >= min_seconds and pause * seconds >= min_pause and cost <= max_cost
            for min_seconds, min_pause, max_cost in _ENDPOINT_RULES
        ):
            return None
        kept = min(pause, self._overlap)
        heard, used = np.concatenate(self._samples), (frames - kept) * self._frame_samples
        ended = None
        if pause < frames and not is_silent(heard[:used], self._rate):
            ended = self._transcript(heard[:used])
        if self._ivectors:
            self._ivectors.fade()
        self._start, self._samples = self._start + used, [heard[used:]]
        self._search = self._decoder.search()
        self._search.advance(self._latest_scores[len(self._latest_scores) - kept :])
        return ended

    def partial(self) -> str:
        return self._decoder.text_so_far(self._search)

    def finish(self) -> Transcript:
        self._advance(self._front_end.finish(), is_last=True)
        heard = np.concatenate(self._samples)
        if is_silent(heard, self._rate):
            return Transcript((), self._received / self._rate)
        return self._transcript(heard)

    def _advance(self, frames: Frames, is_last: bool) -> None:
        if self._ivectors:
            self._ivectors.accept(frames)
        ivector = self._ivectors.ivector if self._ivectors else None
        scores = self._network.accept(frames, ivector, is_last)
        self._search.advance(scores)
        self._latest_scores = np.concatenate([self._latest_scores, scores])[-self._overlap :]

    def _transcript(self, heard: Signal) -> Transcript:
        words = self._decoder.words(self._search, self._acoustics.frame_seconds)
        placed = place_in_recording(words, heard, self._rate, self._start / self._rate)
        return Transcript(tuple(placed), (self._start + len(heard)) / self._rate)
