"""From the frames of words and phones to their times."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from chainlab.alignment.edges import PAUSE, Edges
from chainlab.alignment.scores import ScoredRecording
from chainlab.audio.pauses import LEVELS_PER_SECOND
from chainlab.transcripts.boundaries import fit_to_loudness
from chainlab.transcripts.words import Word, between_pauses

_MAX_WORDS_AT_ONCE = 200
_SHORT_PAUSE_SECONDS = 0.25  # which may be a stop's closure


class FramedWord(NamedTuple):
    text: str
    confidence: float
    phones: list[int]
    frames: list[int]
    """Where each phone starts, and where the last ends."""

    @property
    def span(self) -> tuple[int, int]:
        return self.frames[0], self.frames[-1]


def time_words(
    framed: Sequence[FramedWord],
    audio: ScoredRecording,
    fitter: Edges,
    phone_names: Mapping[int, str],
    within: tuple[float, float] = (0, math.inf),
) -> Iterator[tuple[Word, list[Word]]]:
    """Each word with its phones. No word grows beyond the seconds `within`."""
    rough = [Word(each.text, *map(audio.seconds, each.span)) for each in framed]
    fitted = fit_to_loudness(rough, audio.loudness, [len(each.phones) for each in framed], within)
    for phrase in between_pauses(fitted, _SHORT_PAUSE_SECONDS, _MAX_WORDS_AT_ONCE):
        names, edges = list[str](), [first := _tick(fitted[phrase.start].start)]
        for each, word in zip(framed[phrase], fitted[phrase], strict=True):
            if _tick(word.start) > edges[-1]:
                names.append(PAUSE)
                edges.append(_tick(word.start))
            inner = [_tick(audio.seconds(frame)) for frame in each.frames[1:-1]]
            names += map(phone_names.__getitem__, each.phones)
            edges += _within(inner, edges[-1], _tick(word.end))
        if all(start < end for start, end in pairwise(edges)):
            frames = audio.spectra.read(first, edges[-1])
            edges = [first + x for x in fitter.fit(names, [x - first for x in edges], frames)]
        times = pairwise(edge / LEVELS_PER_SECOND for edge in edges)
        spans = (span for name, span in zip(names, times, strict=True) if name != PAUSE)
        for each in framed[phrase]:
            own = [Word(phone_names[phone], *next(spans), each.confidence) for phone in each.phones]
            yield replace(own[0], text=each.text, end=own[-1].end), own


def _within(inner: Sequence[int], start: int, end: int) -> list[int]:
    """The ends of the phones of a word whose edges have moved. Each keeps at least a tick."""
    return [
        min(max(edge, start + 1 + before), end - len(inner) + before)
        for before, edge in enumerate([*inner, end])
    ]


def _tick(seconds: float) -> int:
    return round(seconds * LEVELS_PER_SECOND)
