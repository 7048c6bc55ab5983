"""Aligns a recording with its transcript as a person wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import is_silent
from chainlab.bundle.manifest import Bundle
from chainlab.errors import ChainlabError
from chainlab.inference.boundaries import fit_to_sound
from chainlab.inference.chain.acoustics import Acoustics
from chainlab.inference.chain.forced import force
from chainlab.inference.chain.phone_graph import Hmms
from chainlab.inference.chain.vocabulary import Vocabulary
from chainlab.inference.recordings import Recording
from chainlab.inference.transcripts import Word

MAX_MINUTES = 20
_TICK = 0.01
"""Seconds: times are given in hundredths, whatever the length of a frame."""


@dataclass(frozen=True)
class Alignment:
    words: list[Word]
    phones: list[Word]
    duration: float
    unknown: list[str]
    """Words without a pronunciation, which were aligned as the model's unknown word."""


class Aligner:
    def __init__(self, bundle: Bundle, extra_words: Path | None, device: str) -> None:
        self._rate: int = bundle["sample_rate"]
        self._acoustics, self._hmms = Acoustics(bundle, device), Hmms(bundle)
        self._vocabulary = Vocabulary(bundle, extra_words)

    def align(self, recording: Recording, transcript: str) -> Alignment:
        words = self._vocabulary.normalise(transcript)
        if not words:
            raise ChainlabError("the transcript has no words; write what is said")
        unknown = self._vocabulary.unknown_word
        lexicon = self._vocabulary.pronounce([*words, unknown])
        samples, found = _read(recording, self._rate), None
        if not is_silent(samples, self._rate):
            ways = [lexicon.get(word) or lexicon[unknown] for word in words]
            found = force(self._hmms, self._acoustics.scores(samples), ways)
        if found is None:
            raise ChainlabError(
                f"its {len(words)} words do not fit the audio; check that the two belong together"
            )
        path, spans = found
        times = [frame * self._acoustics.frame_seconds for frame in path.starts]
        names = map(self._vocabulary.phone_names.__getitem__, path.phones)
        heard = list(map(Word, names, times, times[1:]))
        timed = [
            Word(w, times[at.start], times[at.stop]) for w, at in zip(words, spans, strict=True)
        ]
        fitted = fit_to_sound(timed, samples, self._rate, list(map(len, spans)))
        phones = [
            phone
            for word, span in zip(fitted, spans, strict=True)
            for phone in _within(word, heard[span.start : span.stop])
        ]
        return Alignment(fitted, phones, len(samples) / self._rate, sorted({*words} - {*lexicon}))


def _read(recording: Recording, rate: int) -> Signal:
    blocks: list[Signal] = [np.zeros(0, np.float32)]
    for block in recording.blocks(rate):
        blocks.append(block)
        if sum(map(len, blocks)) > MAX_MINUTES * 60 * rate:
            raise ChainlabError(
                f"the audio is longer than {MAX_MINUTES} minutes; cut it and its transcript into "
                "parts, or name a data directory with segments"
            )
    return np.concatenate(blocks)


def _within(word: Word, phones: Sequence[Word]) -> list[Word]:
    """The phones of a word whose edges have moved. Each keeps at least a hundredth of a second."""
    inner = [
        round(min(max(phone.start, word.start + before * _TICK), word.end - after * _TICK), 2)
        for before, after, phone in zip(count(1), count(len(phones) - 1, -1), phones[1:])
    ]
    spans = zip(phones, [word.start, *inner], [*inner, word.end], strict=True)
    return [replace(phone, start=start, end=end) for phone, start, end in spans]
