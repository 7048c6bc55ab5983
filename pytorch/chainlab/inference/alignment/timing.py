"""From the frames of words and phones to their times."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from chainlab.audio.pauses import LEVELS_PER_SECOND
from chainlab.inference.alignment.edges import fit_to_spectra
from chainlab.inference.alignment.scores import ScoredRecording
from chainlab.inference.boundaries import fit_to_loudness
from chainlab.inference.transcripts import Word

_MOST_WORDS_AT_ONCE = 200


class FramedWord(NamedTuple):
    text: str
    confidence: float
    phones: list[str]
    frames: list[int]
    """Where each phone starts, and where the last ends."""

    @property
    def span(self) -> tuple[int, int]:
        return self.frames[0], self.frames[-1]


def time_words(
    framed: Sequence[FramedWord], audio: ScoredRecording
) -> tuple[list[Word], list[Word]]:
    """The words, and all their phones."""
    rough = [Word(each.text, *map(audio.seconds, each.span)) for each in framed]
    fitted = fit_to_loudness(rough, audio.loudness, [len(each.phones) for each in framed])
    words, phones = list[Word](), list[Word]()
    for phrase in _phrases(fitted):
        edges = [_tick(fitted[phrase.start].start)]
        for number in phrase:
            inner = [_tick(audio.seconds(frame)) for frame in framed[number].frames[1:-1]]
            edges += _within(inner, edges[-1], _tick(fitted[number].end))
        frames = audio.spectra.read(edges[0], edges[-1])
        if all(start < end for start, end in pairwise(edges)):
            edges = [edges[0] + x for x in fit_to_spectra([x - edges[0] for x in edges], frames)]
        spans = pairwise(edge / LEVELS_PER_SECOND for edge in edges)
        for each in framed[phrase.start : phrase.stop]:
            own = [Word(name, *next(spans), each.confidence) for name in each.phones]
            words.append(replace(own[0], text=each.text, end=own[-1].end))
            phones += own
    return words, phones


def _phrases(words: Sequence[Word]) -> Iterator[range]:
    """Runs of words with no pause between them."""
    start = 0
    for end in range(1, len(words) + 1):
        is_full = end - start == _MOST_WORDS_AT_ONCE
        if is_full or end == len(words) or words[end].start > words[end - 1].end:
            yield range(start, start := end)


def _within(inner: Sequence[int], start: int, end: int) -> list[int]:
    """The ends of the phones of a word whose edges have moved. Each keeps at least a tick."""
    return [
        min(max(edge, start + 1 + before), end - len(inner) + before)
        for before, edge in enumerate([*inner, end])
    ]


def _tick(seconds: float) -> int:
    return round(seconds * LEVELS_PER_SECOND)
