"""Divides words into cues, and says how long each is shown.

Every possible cue has a cost: for the place where it ends, for the sentence ends and pauses that
it runs over, for its line break, and for the reading time that it lacks. Dynamic programming finds
the cheapest division. A cue holds a bounded number of words, so that takes linear time.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate, pairwise
from math import inf
from typing import NamedTuple

from chainlab.text.width import display_width
from chainlab.text.words import UNSPACED
from chainlab.transcripts.subtitles.breaks import Boundary, boundaries, separator
from chainlab.transcripts.words import Word

LINE_COLUMNS, COLUMNS_PER_SECOND = 42, 17

# Times are in whole milliseconds here, as in the files, so that rounding breaks no limit.
_MIN_SHOWN, _MAX_SHOWN = 1000, 7000
_LINGER = 300
_GAP, _FLICKER = 80, 400
"""Two cues are `_GAP` apart, or else more than `_FLICKER`."""
_MIN_PAUSE, _CLEAR_PAUSE, _MAX_PAUSE = 100, 600, 1500

# Costs are on the scale of `Boundary`.
_CUE_COST = 2
_INNER_SENTENCE_COST = 4
_INNER_PAUSE_COST, _HURRY_COST, _FLASH_COST = 0.008, 0.003, 0.03
"""For a millisecond of pause within a cue, of missing reading time, and below `_MIN_SHOWN`."""
_LINE_BREAK_SHARE = 0.6
_IMBALANCE_COST = 10

_PART = re.compile(rf"{UNSPACED.pattern}[\u3099\u309a]?|(?:(?!{UNSPACED.pattern})\S)+")


class Cue(NamedTuple):
    lines: Sequence[str]
    start: float
    end: float


def make_cues(words: Sequence[Word], duration: float, breaks: Container[int] = ()) -> list[Cue]:
    """Subtitles of one or two lines, for a recording that lasts `duration` seconds.

    A new cue begins with each word whose number is among the `breaks`.
    """
    parts, forced = list[Word](), set[int]()
    for number, word in enumerate(words):
        forced.update([len(parts)] * (number in breaks))
        parts += _fitting_parts(word)
    if not parts:
        return []
    speech = _Speech(parts, duration, forced)
    totals, firsts = [0.0], [0]
    for stop in range(1, len(parts) + 1):
        total, first = min((totals[n] + speech.cost(n, stop), n) for n in speech.firsts(stop))
        totals.append(total)
        firsts.append(first)
    cuts = [len(parts)]
    while cuts[-1]:
        cuts.append(firsts[cuts[-1]])
    return [speech.cue(first, stop) for first, stop in pairwise(reversed(cuts))]


def _fitting_parts(word: Word) -> Iterator[Word]:
    """A word that is wider than a line is cut where its script allows, and its time is shared."""
    text = " ".join(word.text.split())
    parts = (
        [text]
        if display_width(text) <= LINE_COLUMNS
        else [part[0] for part in _PART.finditer(text)]
    )
    start, characters = word.start, sum(map(len, parts))
    for part in filter(None, parts):
        end = start + (word.end - word.start) * len(part) / characters
        yield Word(part, start, end)
        start = end


class _Speech:
    """Words, measured so that the cue of those from `first` up to `stop` is quick to judge."""

    def __init__(self, words: Sequence[Word], duration: float, breaks: Container[int]) -> None:
        self._breaks = breaks
        self._texts = texts = [word.text for word in words]
        self._spaces = ["", *(separator(*pair) for pair in pairwise(texts))]
        widths = [max(1, display_width(text)) for text in texts]
        # The columns at which each word would end and begin, were they all on one line.
        self._rights = [*accumulate(len(s) + w for s, w in zip(self._spaces, widths, strict=True))]
        self._lefts = [right - width for right, width in zip(self._rights, widths, strict=True)]

        self._starts = _distinct_starts(words, duration)
        self._ends = [round(1000 * word.end) for word in words]
        # These are by the word that follows the boundary.
        kinds = [Boundary.SENTENCE, *boundaries(texts), Boundary.SENTENCE]
        self._pauses = [0, *(round(1000 * (b.start - a.end)) for a, b in pairwise(words)), 0]
        self._break_costs = [*map(_break_cost, kinds, self._pauses)]
        self._inner_costs = [*map(_inner_cost, kinds, self._pauses)]
        self._inner_totals = [*accumulate(self._inner_costs)]

    def firsts(self, stop: int) -> Iterator[int]:
        """The words at which a cue that ends before `stop` may begin. One word always may."""
        yield stop - 1
        for first in reversed(range(stop - 1)):
            if (
                first + 1 in self._breaks
                or self._pauses[first + 1] > _MAX_PAUSE
                or self._ends[stop - 1] - self._starts[first] > _MAX_SHOWN
                or self._width(first, stop) > 2 * LINE_COLUMNS + 1
            ):
                return
            yield first

    def cost(self, first: int, stop: int) -> float:
        room = self._latest_end(first, stop) - self._starts[first]
        return (
            _CUE_COST
            + self._break_costs[stop]
            + (self._inner_totals[stop - 1] - self._inner_totals[first])
            + self._line_break(first, stop)[0]
            + _HURRY_COST * max(0, self._reading_time(first, stop) - room)
            + _FLASH_COST * max(0, _MIN_SHOWN - room)
        )

    def cue(self, first: int, stop: int) -> Cue:
        """It appears with its first word, and stays until it can have been read, if it may."""
        start, latest = self._starts[first], self._latest_end(first, stop)
        read = start + max(_MIN_SHOWN, self._reading_time(first, stop))
        end = max(read, self._ends[stop - 1] + _LINGER)
        if stop < len(self._texts) and self._starts[stop] - end <= _FLICKER:
            end = latest
        end = min(end, latest, start + _MAX_SHOWN)
        _, middle = self._line_break(first, stop)
        lines = [self._line(*span) for span in pairwise(sorted({first, middle, stop}))]
        return Cue(lines, start / 1000, end / 1000)

    def _line_break(self, first: int, stop: int) -> tuple[float, int]:
        """The cost of the best one, and the word that begins the second line, or else `stop`."""
        left, right = self._lefts[first], self._rights[stop - 1]
        if right - left <= LINE_COLUMNS or stop - first == 1:
            return 0, stop
        earliest = bisect_left(self._lefts, right - LINE_COLUMNS, first, stop)
        latest = bisect_right(self._rights, left + LINE_COLUMNS, first, stop)

        def cost(middle: int) -> float:
            imbalance = (self._rights[middle - 1] - left) - (right - self._lefts[middle])
            # A sentence's end or a pause does less harm within a cue if a line ends there.
            place = _LINE_BREAK_SHARE * self._break_costs[middle] - self._inner_costs[middle] / 3
            return place + _IMBALANCE_COST * (imbalance / LINE_COLUMNS) ** 2

        return min(((cost(n), n) for n in range(earliest, latest + 1)), default=(inf, stop))

    def _latest_end(self, first: int, stop: int) -> int:
        """The end of the audio, or a gap before the next cue. A crowded cue leaves less of one."""
        limit = self._starts[stop]
        if stop == len(self._texts):
            return limit
        return limit - min(_GAP, (limit - self._starts[first]) // 2)

    def _reading_time(self, first: int, stop: int) -> int:
        return 1000 * self._width(first, stop) // COLUMNS_PER_SECOND

    def _width(self, first: int, stop: int) -> int:
        return self._rights[stop - 1] - self._lefts[first]

    def _line(self, first: int, stop: int) -> str:
        return "".join(self._spaces[n] + self._texts[n] for n in range(first, stop)).lstrip()


def _distinct_starts(words: Sequence[Word], duration: float) -> list[int]:
    """Each word's start, and then the audio's end. They differ, so that no cue lasts no time."""
    starts = [*(round(1000 * word.start) for word in words), int(round(1000 * duration, 3))]
    backwards = [*accumulate(reversed(starts), lambda later, own: min(own, later - 1))]
    return [*accumulate(reversed(backwards), lambda last, own: max(own, last + 1), initial=-1)][1:]


def _break_cost(boundary: Boundary, pause: int) -> float:
    """A pause makes a break cheaper, but less so within a phrase, where it is a hesitation."""
    if boundary is Boundary.AT_PUNCTUATION:
        return boundary
    clarity = min(1, max(0, pause - _MIN_PAUSE) / (_CLEAR_PAUSE - _MIN_PAUSE))
    return boundary - clarity * min(boundary, Boundary.WORD - 1)


def _inner_cost(boundary: Boundary, pause: int) -> float:
    """The cost of going on in the same cue."""
    waiting = _INNER_PAUSE_COST * max(0, pause - _MIN_PAUSE)
    return waiting + _INNER_SENTENCE_COST * (boundary is Boundary.SENTENCE)
