"""Where a transcript and its audio differ, once the words have been placed."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

import numpy as np

from chainlab.audio.pauses import LEVELS_PER_SECOND
from chainlab.inference.alignment.result import Passage
from chainlab.inference.alignment.scores import ScoredRecording
from chainlab.inference.alignment.script import Script
from chainlab.inference.transcripts import Word

_LONGEST_CHANCE_RUN = 3
_LEAST_SPEECH_SECONDS = 0.15
_BELOW_WORDS_DB = 30


def runs(places: Iterable[int]) -> Iterator[range]:
    """Of rising numbers, those that follow each other."""
    for _, pairs in groupby(enumerate(places), lambda pair: pair[1] - pair[0]):
        members = [place for _, place in pairs]
        yield range(members[0], members[-1] + 1)


def chance_matches(said: Iterable[int], words: int) -> set[int]:
    """The places of a word or two amid many that were not said. Any speech has such words."""
    found = [range(0), *runs(said), range(words, words)]
    lonely: set[int] = set()
    for before, run, after in zip(found, found[1:], found[2:], strict=False):
        gaps = (run.start - before.stop, after.start - run.stop)
        if len(run) <= _LONGEST_CHANCE_RUN and min(gaps) and sum(gaps) > 3 * len(run) + 1:
            lonely.update(run)
    return lonely


def unspoken(script: Script, timed: Mapping[int, Word], duration: float) -> Iterator[Passage]:
    for run in runs(place for place in range(len(script.words)) if place not in timed):
        start = timed[run.start - 1].end if run.start else 0
        end = timed[run.stop].start if run.stop in timed else duration
        yield Passage(script.text(run), script.line_of(run.start), start, end)


def untranscribed(
    script: Script, timed: Mapping[int, Word], audio: ScoredRecording, gaps: Iterable[range]
) -> Iterator[Passage]:
    """`gaps` are the frames that no word has. A breath or a distant voice is not reported."""
    places, starts = list(timed), [word.start for word in timed.values()]
    peaks = [_peak(audio, word.start, word.end) for word in timed.values()]
    quiet = np.median(peaks) - _BELOW_WORDS_DB
    for gap in gaps:
        speech = gap.start + np.flatnonzero(audio.is_speech[gap.start : gap.stop])
        if not len(speech):
            continue
        start, end = audio.seconds(int(speech[0])), audio.seconds(int(speech[-1]) + 1)
        seconds = (end - start) * len(speech) / (speech[-1] + 1 - speech[0])
        if seconds >= _LEAST_SPEECH_SECONDS and _peak(audio, start, end) > quiet:
            before = places[max(0, bisect_right(starts, start) - 1)]
            yield Passage("", script.line_of(before), start, end)


def _peak(audio: ScoredRecording, start: float, end: float) -> float:
    ticks = slice(round(start * LEVELS_PER_SECOND), round(end * LEVELS_PER_SECOND))
    return float(audio.loudness[ticks].max(initial=-100))
