"""Where a transcript and its audio differ, once the words have been placed."""

from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Mapping

import numpy as np

from chainlab.alignment.result import Passage
from chainlab.alignment.scores import ScoredRecording
from chainlab.alignment.script import Script
from chainlab.alignment.timing import FramedWord
from chainlab.audio.pauses import LEVELS_PER_SECOND
from chainlab.transcripts.words import Word

_LONGEST_CHANCE_RUN = 3
_MIN_SPEECH_SECONDS, _MIN_SECONDS_TO_PART = 0.15, 0.3
_BELOW_WORDS_DB = 30


def runs(places: Iterable[int], breaks: Container[int] = ()) -> Iterator[range]:
    """Of rising numbers, those that follow each other. Each of `breaks` starts a run."""
    run = range(0)
    for place in places:
        if run and (place != run.stop or place in breaks):
            yield run
            run = range(0)
        run = range(run.start if run else place, place + 1)
    if run:
        yield run


def after_other_speech(framed: Mapping[int, FramedWord], audio: ScoredRecording) -> set[int]:
    """The places that follow speech which no word has, whether or not their own words were said."""
    least = _MIN_SECONDS_TO_PART / audio.frame_seconds
    places = [0, *(place + 1 for place in framed)]
    gaps = zip(places, gaps_between(framed.values(), audio.frames), strict=True)
    return {place for place, gap in gaps if audio.is_speech[gap.start : gap.stop].sum() >= least}


def gaps_between(framed: Iterable[FramedWord], frames: int) -> Iterator[range]:
    """The frames before, between and after the words. Where two overlap, there are none."""
    reached = 0
    for start, end in sorted(each.span for each in framed):
        yield range(reached, start)
        reached = max(reached, end)
    yield range(reached, frames)


def chance_matches(said: Iterable[int], words: int, parted: Container[int] = ()) -> set[int]:
    """The places of a word or two amid many that were not said. Any speech has such words.

    A word in `parted` does not go with the one before it, for other speech lies between them.
    """
    places, chance = list(said), set[int]()
    while lonely := set(_lonely([x for x in places if x not in chance], words, parted)):
        chance |= lonely  # which may leave their neighbours alone
    return chance


def _lonely(said: Iterable[int], words: int, parted: Container[int]) -> Iterator[int]:
    found = [range(0), *runs(said, parted), range(words, words)]
    for before, run, after in zip(found, found[1:], found[2:], strict=False):
        gaps = (run.start - before.stop, after.start - run.stop)
        is_alone = (gaps[0] or run.start in parted) and (gaps[1] or run.stop in parted)
        if len(run) <= _LONGEST_CHANCE_RUN and is_alone and sum(gaps) > 3 * len(run) + 1:
            yield from run


def unspoken(script: Script, timed: Mapping[int, Word], duration: float) -> Iterator[Passage]:
    for run in runs(place for place in range(len(script.words)) if place not in timed):
        start = timed[run.start - 1].end if run.start else 0
        end = timed[run.stop].start if run.stop in timed else duration
        yield Passage(script.text(run), script.line_of(run.start), *sorted((start, end)))


def untranscribed(
    script: Script, timed: Mapping[int, Word], audio: ScoredRecording, gaps: Iterable[range]
) -> Iterator[Passage]:
    """`gaps` are the frames that no word has. A breath or a distant voice is not reported."""
    places = sorted(timed, key=lambda place: timed[place].start)
    starts = [timed[place].start for place in places]
    peaks = [_peak(audio, word.start, word.end) for word in timed.values()]
    quiet = np.median(peaks) - _BELOW_WORDS_DB
    for gap in gaps:
        speech = gap.start + np.flatnonzero(audio.is_speech[gap.start : gap.stop])
        if not len(speech):
            continue
        start, end = audio.seconds(int(speech[0])), audio.seconds(int(speech[-1]) + 1)
        seconds = (end - start) * len(speech) / (speech[-1] + 1 - speech[0])
        if seconds >= _MIN_SPEECH_SECONDS and _peak(audio, start, end) > quiet:
            before = places[max(0, bisect_right(starts, start) - 1)]
            yield Passage("", script.line_of(before), start, end)


def _peak(audio: ScoredRecording, start: float, end: float) -> float:
    ticks = slice(round(start * LEVELS_PER_SECOND), round(end * LEVELS_PER_SECOND))
    return float(audio.loudness[ticks].max(initial=-100))
