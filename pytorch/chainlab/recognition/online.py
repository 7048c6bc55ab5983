"""What a stream asks of a model, and the answer of one that needs whole utterances."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import (
    LEVELS_PER_SECOND,
    SPEECH_RANGE_DB,
    cut_at_pauses,
    is_silent,
    levels,
)
from chainlab.audio.voice_activity import LiveVoiceDetector
from chainlab.recognition.partial_text import Draft, PartialText
from chainlab.transcripts.boundaries import place_in_recording
from chainlab.transcripts.words import Transcript, Word

_PAUSE_SECONDS, _MAX_IDLE_SECONDS = 0.7, 3
_MIN_RANGE_DB, _ABOVE_FLOOR_DB = 12, 6
_PLAINLY_LOUD_DB = 15  # above the floor
_CLICK_LEVELS = 5


class OnlineDecoder(Protocol):
    """It takes one stream's samples, at the model's rate, a fraction of a second at a time."""

    def accept(self, samples: Signal) -> Transcript | None:
        """The utterance that has just ended, if one has."""

    def partial(self) -> str: ...

    def finish(self) -> Transcript: ...


class PauseDecoder:
    """Waits for a pause, and then recognises what came before.

    Loudness finds a pause in a quiet room. Under steady noise, speech hardly changes the loudness,
    so audio is taken for a pause only if a voice activity detector hears no speech in it either.
    """

    def __init__(
        self,
        recognise: Callable[[Sequence[Signal]], list[list[Word]]],
        rate: int,
        draft: Draft | None = None,
    ) -> None:
        """`draft` is a quicker way to recognise, for the partial text."""
        self._recognise, self._rate = recognise, rate
        self._partial = PartialText(draft or (lambda samples: recognise([samples])[0]), rate)
        self._held: Signal = np.zeros(0, np.float32)
        self._passed = self._voiced_until = 0
        self._plainly_loud = np.inf
        self._detector = LiveVoiceDetector(rate)

    def accept(self, samples: Signal) -> Transcript | None:
        self._held = np.concatenate([self._held, samples])
        if self._may_be_speech(samples):
            self._voiced_until = len(self._held)
        pause = round(_PAUSE_SECONDS * self._rate)
        if len(self._held) < pause:
            return None
        loudness = levels(self._held, self._rate)
        peak, floor = np.sort(loudness)[-_CLICK_LEVELS], np.percentile(loudness, 10)
        self._plainly_loud = float(floor) + _PLAINLY_LOUD_DB
        is_steady = peak < floor + _MIN_RANGE_DB
        if (is_steady and not self._voiced_until) or is_silent(self._held, self._rate):
            if len(self._held) > _MAX_IDLE_SECONDS * self._rate:
                self._take(len(self._held) - pause)
            return None
        latest = np.sort(loudness[-round(_PAUSE_SECONDS * LEVELS_PER_SECOND) :])[-_CLICK_LEVELS]
        is_noise = is_steady or latest < floor + _ABOVE_FLOOR_DB
        is_unvoiced = len(self._held) - self._voiced_until >= pause
        if latest < peak - SPEECH_RANGE_DB or (is_noise and is_unvoiced):
            return self._transcribe(len(self._held) - pause // 2)
        first, *rest = cut_at_pauses([self._held], self._rate)
        return self._transcribe(len(first)) if rest else None

    def partial(self) -> str:
        return self._partial.of(self._held) if self._voiced_until else ""

    def finish(self) -> Transcript:
        return self._transcribe(len(self._held))

    def _may_be_speech(self, samples: Signal) -> bool:
        """The detector costs more than recognition does, so it is asked only about faint sound."""
        if is_silent(samples, self._rate):
            return False
        if (levels(samples, self._rate) > self._plainly_loud).sum() < _CLICK_LEVELS:
            return self._detector.hears_speech(samples)
        self._detector.follow(samples)
        return True

    def _transcribe(self, count: int) -> Transcript:
        start, samples = self._passed / self._rate, self._take(count)
        words = [] if is_silent(samples, self._rate) else self._recognise([samples])[0]
        placed = place_in_recording(words, samples, self._rate, start)
        return Transcript(tuple(placed), self._passed / self._rate)

    def _take(self, count: int) -> Signal:
        taken, self._held = self._held[:count], self._held[count:]
        self._passed += count
        self._partial.start_again()
        self._voiced_until = max(0, self._voiced_until - count)
        return taken
