"""Cuts an aligned recording at its pauses, into pieces whose words agree with the audio."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from chainlab.alignment.result import Alignment, Passage
from chainlab.corpora.custom.long_recordings import Cut
from chainlab.transcripts.words import Word, between_pauses

_MIN_PAUSE, _LONGEST_PAUSE, _MARGIN = 0.15, 1.5, 0.25
_LONGEST_PIECE = 15.0
_MIN_CONFIDENCE = 0.5


class Piece(NamedTuple):
    start: float
    end: float
    text: str
    """As it was written, but for a number that was read in an unusual way."""
    fault: str | None
    """Why it should not be learnt from."""


def cut_into_pieces(alignment: Alignment) -> Iterator[Cut]:
    """They hold all the words that were said, and as much pause as is no other speech."""
    readings = {word.start: word for word in alignment.readings}
    as_read = tuple(readings.get(word.start, word) for word in alignment.written)
    alignment = replace(alignment, written=as_read)
    spans = [(word.start, word.end) for word in alignment.written]
    spans += ((passage.start, passage.end) for passage in alignment.untranscribed)
    starts, ends = sorted(start for start, _ in spans), sorted(end for _, end in spans)
    pieces = list(_joined(_phrases(alignment), starts))
    for piece, full_text in zip(pieces, _full_texts(alignment, pieces), strict=True):
        before, after = bisect_right(ends, piece.start), bisect_left(starts, piece.end)
        earliest = (ends[before - 1] + piece.start) / 2 if before else 0
        latest = (starts[after] + piece.end) / 2 if after < len(starts) else alignment.duration
        start, end = max(piece.start - _MARGIN, earliest), min(piece.end + _MARGIN, latest)
        yield Cut(round(start, 3), round(end, 3), piece.text, piece.fault, full_text)


def _full_texts(alignment: Alignment, pieces: Sequence[Piece]) -> Iterator[str]:
    """Share out the whole transcript. Text that nobody said goes with the word before it."""
    starts, texts = [piece.start for piece in pieces], [list[str]() for _ in pieces]
    parts: list[Passage | Word] = [*alignment.unspoken, *alignment.written]
    for part in sorted(parts, key=lambda part: part.start):
        bisect = bisect_left if isinstance(part, Passage) else bisect_right
        texts[max(0, bisect(starts, part.start) - 1)].append(part.text)
    return map(" ".join, texts)


def _phrases(alignment: Alignment) -> Iterator[Piece]:
    """From pause to pause. Text that nobody said spoils one only from within."""
    extra = alignment.untranscribed
    extra_starts, extra_ends = [each.start for each in extra], [each.end for each in extra]
    unspoken = [each.start for each in alignment.unspoken]
    for run in between_pauses(alignment.written, _MIN_PAUSE):
        words = alignment.written[run]
        start, end, fault = words[0].start, words[-1].end, None
        near = bisect_left(extra_starts, end + _MIN_PAUSE)
        if near > bisect_right(extra_ends, start - _MIN_PAUSE):
            fault = "speech that the transcript lacks"
        elif bisect_left(unspoken, end) > bisect_right(unspoken, start):
            fault = "words that nobody said"
        elif fmean(word.confidence for word in words) < _MIN_CONFIDENCE:
            fault = "words that sound different"
        yield Piece(start, end, " ".join(word.text for word in words), fault)


def _joined(phrases: Iterator[Piece], starts_of_speech: Sequence[float]) -> Iterator[Piece]:
    held = next(phrases)
    for phrase in phrases:
        is_next = starts_of_speech[bisect_left(starts_of_speech, held.end)] == phrase.start
        fits = phrase.start - held.end <= _LONGEST_PAUSE
        fits = fits and phrase.end - held.start <= _LONGEST_PIECE
        if is_next and fits and held.fault == phrase.fault:
            held = held._replace(end=phrase.end, text=f"{held.text} {phrase.text}")
        else:
            yield held
            held = phrase
    yield held
