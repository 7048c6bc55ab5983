"""Kaldi data directories: which audio, who speaks, and what is said."""

import math
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from chainlab.errors import InputError, note_or_raise
from chainlab.files.text import split_words
from chainlab.kaldi.tables import Row, read_rows, read_table, write_table

ORIGINS = {"utt2text_origin": "text_origin", "utt2audio_origin": "audio_origin"}
"""Tables of our own, in a directory that was converted from another layout."""
CHANNELS = {str(number): number for number in range(64)}
CHANNELS |= {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}


class Segment(NamedTuple):
    """A stretch of a recording, in seconds. An end of -1 is the recording's."""

    recording: str
    start: float
    end: float
    channel: int | None = None

    def row(self) -> str:
        channel = "" if self.channel is None else f" {self.channel}"
        return f"{self.recording} {self.start:.4f} {self.end:.4f}{channel}"


@dataclass(frozen=True, slots=True)
class Utterance:
    id: str
    speaker: str
    audio: str
    """The recording's entry in `wav.scp`: a path, or a command that ends in `|`."""
    words: tuple[str, ...]
    segment: Segment | None = None
    duration: float | None = None
    text_origin: str = field(default="", compare=False)
    audio_origin: str = field(default="", compare=False)
    """The file and line that the user should look at if something is wrong."""

    @property
    def recording(self) -> str:
        return self.segment.recording if self.segment else self.id

    @property
    def span(self) -> Segment:
        """Its segment, or else the whole of its recording."""
        return self.segment or Segment(self.id, 0, -1)


def read_data_dir(directory: Path, faults: list[str] | None = None) -> list[Utterance]:
    """The utterances of `text`, sorted by id. Without `utt2spk`, each is its own speaker.

    A repeated id, or one that another table lacks, is an error unless `faults` is there to take it.
    """
    recordings, text = (read_rows(directory / name, faults) for name in ("wav.scp", "text"))
    speakers, segments, durations, text_origins, audio_origins = (
        _read_if_present(directory / name, None if faults is None else [])
        for name in ("utt2spk", "segments", "utt2dur", *ORIGINS)
    )
    utterances = []
    has_speakers = bool(speakers)
    for key in sorted(text):
        transcript, line = text.pop(key)  # rows are dropped once used, to keep the peak low
        segment = _parse_segment(directory / "segments", segments[key]) if key in segments else None
        audio = recordings.get(segment.recording if segment else key)
        speaker = speakers.pop(key, None) if has_speakers else Row(key, line)
        if not (audio and audio.value and speaker and speaker.value):
            table = "wav.scp (through segments)" if segments else "wav.scp"
            table = "utt2spk" if audio and audio.value else table
            problem = f"{key!r} has no entry in {table}; add one, or remove this line"
            note_or_raise(InputError(directory / "text", problem, line=line), faults)
            continue
        duration = durations.pop(key, None)
        utterance = Utterance(
            key,
            sys.intern("_".join(speaker.value.split())),
            audio.value,
            tuple(map(sys.intern, split_words(transcript))),
            segment,
            _parse_seconds(directory / "utt2dur", duration) if duration else None,
            text_origins[key].value if key in text_origins else f"{directory}/text:{line}",
            audio_origins[key].value
            if key in audio_origins
            else f"{directory}/wav.scp:{audio.line}",
        )
        utterances.append(utterance)
    return utterances


def write_data_dir(directory: Path, utterances: Collection[Utterance]) -> None:
    write_table(directory / "wav.scp", {each.recording: each.audio for each in utterances})
    write_table(directory / "text", {each.id: " ".join(each.words) for each in utterances})
    write_speaker_maps(directory, {each.id: each.speaker for each in utterances})
    if any(each.segment for each in utterances):  # then Kaldi sees only those that have one
        whole = {each.id: Segment(each.id, 0, each.duration or -1) for each in utterances}
        segments = whole | {each.id: each.segment for each in utterances if each.segment}
        write_table(directory / "segments", {key: each.row() for key, each in segments.items()})
    durations = {each.id: f"{each.duration:.4f}" for each in utterances if each.duration}
    if durations:
        write_table(directory / "utt2dur", durations)


def read_segments(directory: Path, recordings: Collection[str]) -> dict[str, Segment]:
    """By utterance. Without a `segments` file, each recording is one."""
    path = directory / "segments"
    if not path.exists():
        return {key: Segment(key, 0, -1) for key in recordings}
    segments = {}
    for key, row in read_rows(path).items():
        segments[key] = segment = _parse_segment(path, row)
        if segment.recording not in recordings:
            problem = f"{segment.recording!r} has no entry in wav.scp; add one, or remove this line"
            raise InputError(path, problem, line=row.line)
    return segments


def read_speakers(directory: Path, utterances: Collection[str]) -> dict[str, str]:
    """The speaker of each of `utterances`; one that `utt2spk` does not list is its own."""
    listed = read_table(path) if (path := directory / "utt2spk").exists() else {}
    return {key: sys.intern(listed.get(key, key)) for key in utterances}


def write_speaker_maps(directory: Path, utt2spk: Mapping[str, str]) -> None:
    spk2utt = defaultdict(list)
    for utterance in sorted(utt2spk):
        spk2utt[utt2spk[utterance]].append(utterance)
    write_table(directory / "utt2spk", utt2spk)
    write_table(directory / "spk2utt", {key: " ".join(ids) for key, ids in spk2utt.items()})


def _read_if_present(path: Path, faults: list[str] | None = None) -> dict[str, Row]:
    return read_rows(path, faults) if path.exists() else {}


def _parse_seconds(path: Path, row: Row) -> float:
    try:
        if math.isfinite(seconds := float(row.value)):
            return seconds
    except ValueError:
        pass
    raise InputError(path, f"expected seconds, such as 1.25, not {row.value!r}", line=row.line)


def _parse_segment(path: Path, row: Row) -> Segment:
    fields = row.value.split()
    channel = CHANNELS.get(fields[3].lower()) if len(fields) == 4 else None
    if len(fields) != (3 if channel is None else 4):
        problem = "expected: utterance, recording, start, end, and perhaps a channel such as 0"
        raise InputError(path, problem, line=row.line)
    start, end = (_parse_seconds(path, Row(each, row.line)) for each in fields[1:3])
    if start < 0 or (end <= start and end != -1):
        raise InputError(path, "a segment must start at 0 or later, before its end", line=row.line)
    return Segment(fields[0], start, end, channel)
