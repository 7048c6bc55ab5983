"""A subtitle file again, with nothing changed but its times."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chainlab.files.text import read_exactly
from chainlab.transcripts.timed.subtitles import TIMING

Span = tuple[float, float]

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_TIME = re.compile(r"-?(?:(\d+):)?(\d+):(\d+)(?:([.,:])(\d+))?")
_WORD_TIME = re.compile(rf"(?<=<){_TIME.pattern}(?=>)")  # WebVTT's, within a cue
_MIN_SHOWN = 1.0


class _Event(NamedTuple):
    line: int
    times: Sequence[re.Match[str]]
    """Its start, and its end."""

    @property
    def span(self) -> Span:
        return _seconds(self.times[0]), _seconds(self.times[1])


def retimed(path: Path, spoken: Mapping[int, Span]) -> str:
    """`spoken` has the times of the cues that were said, by the numbers of their lines of times.

    Any other cue lasts as long as it did, and moves as its neighbours do.
    """
    lines = ["", *_LINE.findall(read_exactly(path))]
    is_substation = path.suffix.lower() in (".ass", ".ssa")
    events = list(_events(lines, is_substation))
    said = sorted((spoken[each.line], each.span) for each in events if each.line in spoken)
    layers = {old: new for new, old in reversed(said)}
    shifts = np.array(sorted((old[0], new[0] - old[0]) for new, old in said) or [(0, 0)])
    moves = np.interp([each.span[0] for each in events], shifts[:, 0], shifts[:, 1])
    starts = [new[0] for new, _ in said]
    for event, move, following in zip(events, moves.tolist(), [*events[1:], None], strict=True):
        old = event.span
        if new := spoken.get(event.line) or layers.get(old):
            later = starts[bisect_left(starts, new[1]) :][:1]
            readable = min([new[0] + min(_MIN_SHOWN, old[1] - old[0]), *later])
            new = new[0], max(new[1], readable)
        else:
            new = max(0, old[0] + move), max(0, old[0] + move) + old[1] - old[0]
        for time, seconds in sorted(
            zip(event.times, new, strict=True), key=lambda x: -x[0].start()
        ):
            line = lines[event.line]
            lines[event.line] = (
                line[: time.start()] + _clock(seconds, time, is_substation) + line[time.end() :]
            )
        for number in range(event.line + 1, following.line if following else len(lines)):
            lines[number] = _with_word_times(lines[number], old, new)
    return "".join(lines)


def _events(lines: Sequence[str], is_substation: bool) -> Iterator[_Event]:
    for number, line in enumerate(lines):
        if (
            line.lstrip().startswith(("Dialogue:", "Comment:"))
            if is_substation
            else TIMING.search(line)
        ):
            times = list(_TIME.finditer(line))[:2]
            if len(times) == 2:  # SubStation's columns may come in any order
                yield _Event(number, sorted(times, key=_seconds) if is_substation else times)


def _with_word_times(line: str, old: Span, new: Span) -> str:
    return _WORD_TIME.sub(lambda x: _clock(float(np.interp(_seconds(x), old, new)), x, False), line)


def _seconds(time: re.Match[str]) -> float:
    hours, minutes, seconds, _, fraction = time.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _clock(seconds: float, like: re.Match[str], is_substation: bool) -> str:
    """In the style of the time that it replaces."""
    digits = 2 if is_substation else 3
    whole, fraction = divmod(round(seconds * 10**digits), 10**digits)
    hours = f"{whole // 3600:0{len(like[1] or '00')}}:" if like[1] or whole >= 3600 else ""
    return f"{hours}{whole // 60 % 60:02}:{whole % 60:02}{like[4] or ','}{fraction:0{digits}}"
