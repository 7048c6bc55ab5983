"""SubRip, WebVTT and SubStation subtitles, less what is there only for the screen."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import Path

import pysubs2

from chainlab.errors import InputError
from chainlab.files.text import read_lines
from chainlab.transcripts.timed.cue import Cue, TimedTranscript

TIMING = re.compile(r"\d\s*-+\s*>\s*-?\d.*:\d|\d:\d\d.*-->")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>")
_STYLING = re.compile(
    r"<rt>.*?</rt>|</?(?:[ibusvc]|em|strong|font|span|lang|ruby)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}",
    re.IGNORECASE,
)
_TURN = re.compile(r"(?:>>+|[-–—](?!\d))\s*")
_LABEL = re.compile(
    r"[\[(]?([^\W\d][\w.'’-]{0,30}(?: [\w.'’#-]{1,30}){0,2})[\])]?\s*[:：](?:\s+|$)"
)
_SUBSTATION_FIELDS = "Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text"
_ROLLING_SHARE = 0.3
_TOUCHING_SECONDS = 0.1


def read_subtitles(path: Path) -> TimedTranscript:
    is_substation = path.suffix.lower() in (".ass", ".ssa")
    shown = list(_substation_cues(path) if is_substation else _subrip_cues(path))
    # The same words at the same time are layers of one subtitle.
    once = {(cue.start, cue.end, _plain(cue.text)): cue for cue in shown}
    cues = _unrolled(sorted(once.values(), key=lambda cue: cue.start))
    return TimedTranscript(_without_lingering(list(_attributed(cues))))


def _subrip_cues(path: Path) -> Iterator[Cue]:
    """A cue at a time, since pysubs2 gives no line numbers, and takes a faulty timing for text."""
    lines = [line for _, line in read_lines(path)]
    timings = [place for place, line in enumerate(lines) if TIMING.search(line)]
    if not timings and not re.fullmatch(r"\s*(WEBVTT.*)?", "\n".join(lines), re.DOTALL):
        raise InputError(path, "has no line of times, such as 00:00:01,500 --> 00:00:03,000")
    is_webvtt = next(filter(str.strip, lines), "").lstrip().startswith("WEBVTT")
    is_numbered = bool(timings) and any(line.strip().isdecimal() for line in lines[: timings[0]])
    for first, last in pairwise([*timings, len(lines)]):
        timing, *body = lines[first:last]
        if is_webvtt:  # after an empty line come notes, styles and the next cue's name
            body = list(takewhile(bool, body))
        elif last < len(lines):
            body = _without_next_number(body, is_numbered)
        form = "srt" if timing.partition(">")[0].count(":") > 1 else "vtt"
        events = pysubs2.SSAFile.from_string(timing, form)
        if len(events) != 1:
            problem = "expected two times, as in 00:00:01,500 --> 00:00:03,000"
            raise InputError(path, problem, line=first + 1)
        yield _cue(events[0], "\n".join(body), f"{path}:{first + 1}")


def _without_next_number(body: list[str], is_numbered: bool) -> list[str]:
    """A last line of digits may be speech, or the next cue's number. It goes with the nearer."""
    *_, before, last = [-1, -1, *(place for place, line in enumerate(body) if line.strip())]
    if last < 0 or not body[last].strip().isdecimal():
        return body
    above, below = last - before, len(body) - last
    return body[:last] if above > below or (above == below and is_numbered) else body


def _substation_cues(path: Path) -> Iterator[Cue]:
    """pysubs2 ignores a file's `Format:` line, so it is given each event in the usual order."""
    names, has_events = _SUBSTATION_FIELDS, False
    for number, line in read_lines(path):
        has_events = has_events or line.strip().lower() == "[events]"
        kind, _, values = line.strip().partition(":")
        if kind == "Format" and has_events and "text" in values.lower():
            names = values
        elif kind == "Dialogue":
            try:
                fields = _substation_fields(names, values)
                usual = "Dialogue: 0,{start},{end},,,0,0,0,,{text}".format_map(fields)
                (event,) = pysubs2.SSAFile.from_string(usual, "ass")
            except (ValueError, KeyError):
                problem = f"expected {names.strip()}, with times such as 0:00:01.50"
                raise InputError(path, problem, line=number) from None
            if event.is_text:
                speaker = (fields.get("name") or fields.get("actor", "")).strip()
                voice = f"<v {speaker}>" if speaker else ""
                yield _cue(event, voice + event.plaintext, f"{path}:{number}")


def _substation_fields(format_line: str, event: str) -> dict[str, str]:
    """Only the text may hold commas."""
    names = [name.strip().lower() for name in format_line.split(",")]
    *before, rest = event.split(",", names.index("text"))
    return dict(zip(names, before + rest.rsplit(",", len(names) - len(before) - 1), strict=True))


def _cue(event: pysubs2.SSAEvent, text: str, place: str) -> Cue:
    """A voice tag, and a change of speaker, begin a line."""
    text = re.sub(r"(?i)<br\s*/?>|\\N|(?=<v[\s.])|(?<=\s)(?=>>|&gt;&gt;)", "\n", text)
    lines = (line.strip() for line in text.split("\n") if _plain(line))
    return Cue(event.start / 1000, event.end / 1000, "\n".join(lines), place=place)


def _plain(text: str) -> str:
    return " ".join(html.unescape(_STYLING.sub("", text)).split())


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Automatic captions show a line again above the next, or again with one more word.

    People repeat themselves too, so this is undone only in a file that does it throughout.
    """
    cues = [cue for cue in cues if cue.text]
    fresh = cues[:1] + [_less_repeat(before, cue) for before, cue in pairwise(cues)]
    changed = [new for old, new in zip(cues, fresh, strict=True) if new != old]
    is_rolling = len(changed) >= _ROLLING_SHARE * len(cues) and any(cue.text for cue in changed)
    return [cue for cue in fresh if cue.text] if is_rolling else cues


def _less_repeat(before: Cue, cue: Cue) -> Cue:
    if cue.start > before.end + _TOUCHING_SECONDS:
        return cue
    earlier, words = before.text.split("\n"), _plain(cue.text).split()
    for first in range(len(earlier)):
        repeat = _plain(" ".join(earlier[first:])).split()
        if words[: len(repeat)] == repeat:
            return cue._replace(text=_without_first_words(cue.text, len(repeat)))
    return cue


def _without_first_words(text: str, count: int) -> str:
    lines = text.split("\n")
    while count > 0:
        words = _plain(lines.pop(0)).split()
        lines[:0] = [" ".join(words[count:])] if len(words) > count else []
        count -= len(words)
    return "\n".join(lines)


def _attributed(cues: Sequence[Cue]) -> Iterator[Cue]:
    """A speaker goes on until the next is marked. A cue that two share belongs to neither."""
    labels = Counter(_parts(line)[2] for cue in cues for line in cue.text.split("\n"))
    speaker = ""
    for cue in cues:
        speakers, spoken = set(), []
        for line in cue.text.split("\n"):
            voice, is_turn, label, rest, whole = _parts(line)
            is_name = label and _is_name(label, labels[label], rest)
            speaker = voice or (label if is_name else "" if is_turn else speaker)
            if text := rest if is_name else whole:
                speakers.add(speaker)
                spoken.append(text)
        only = speakers.pop() if len(speakers) == 1 else ""
        yield cue._replace(text=" ".join(spoken), speaker=only)


def _parts(line: str) -> tuple[str, bool, str, str, str]:
    """Its voice tag, whether it marks a turn, its label, and its text without and with that."""
    voice, text = _VOICE.search(line), _plain(line)
    turn = _TURN.match(text)
    text = text[turn.end() if turn else 0 :]
    label = _LABEL.match(text)
    rest = text[label.end() :] if label else text
    return _plain(voice[1]) if voice else "", bool(turn), label[1] if label else "", rest, text


def _is_name(label: str, uses: int, rest: str) -> bool:
    """As `ANN:`, `Speaker 2:`, or an `Ann:` that recurs, but not `He said:`."""
    is_capitalised = not any(word[0].islower() for word in label.split())
    is_set_apart = label.isupper() and not rest.isupper()
    return label[-1].isdecimal() or (is_capitalised and (uses > 1 or is_set_apart))


def _without_lingering(cues: list[Cue]) -> list[Cue]:
    """Captions that roll up stay on the screen while the next line is spoken."""
    lingers = [a.start < b.start < a.end and a.speaker == b.speaker for a, b in pairwise(cues)]
    if 2 * sum(lingers) <= len(lingers):
        return cues
    pairs = zip(pairwise(cues), lingers, strict=True)
    return [a._replace(end=b.start) if stays else a for (a, b), stays in pairs] + cues[-1:]
