"""Kaldi data directories: which audio, who speaks, and what is said."""

import math
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from chainlab.errors import InputError, note_or_raise
from chainlab.files.atomic import atomic_writer
from chainlab.files.disk_table import DiskTable, sorted_on_disk
from chainlab.files.text import split_words
from chainlab.kaldi.tables import Row, load_table, read_rows, unique_rows, write_rows

ORIGINS = {"utt2text_origin": "text_origin", "utt2audio_origin": "audio_origin"}
"""Tables of our own, in a directory that was converted from another layout."""
CHANNELS = {str(number): number for number in range(64)}
CHANNELS |= {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}

_Rows = DiskTable[tuple[str, int]]  # a plain tuple is stored several times faster than a Row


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
    """All that `iterate_data_dir` gives, in memory."""
    return list(iterate_data_dir(directory, faults))


def iterate_data_dir(directory: Path, faults: list[str] | None = None) -> Iterator[Utterance]:
    """The utterances of `text`, sorted by id. Without `utt2spk`, each is its own speaker.

    A repeated id, or one that another table lacks, is an error unless `faults` is there to take it.
    """
    recordings, text = (_load_rows(directory / name, faults) for name in ("wav.scp", "text"))
    speakers, segments, durations, text_origins, audio_origins = (
        _load_if_present(directory / name, None if faults is None else [])
        for name in ("utt2spk", "segments", "utt2dur", *ORIGINS)
    )
    for key, (transcript, line) in text.items():
        row = _row_of(key, segments)
        segment = _parse_segment(directory / "segments", row) if row else None
        audio = _row_of(segment.recording if segment else key, recordings)
        speaker = Row(key, line) if speakers is None else _row_of(key, speakers)
        if not (audio and audio.value and speaker and speaker.value):
            table = "wav.scp (through segments)" if segments else "wav.scp"
            table = "utt2spk" if audio and audio.value else table
            problem = f"{key!r} has no entry in {table}; add one, or remove this line"
            note_or_raise(InputError(directory / "text", problem, line=line), faults)
            continue
        duration = _row_of(key, durations)
        text_origin, audio_origin = _row_of(key, text_origins), _row_of(key, audio_origins)
        yield Utterance(
            key,
            sys.intern("_".join(speaker.value.split())),
            audio.value,
            tuple(map(sys.intern, split_words(transcript))),
            segment,
            _parse_seconds(directory / "utt2dur", duration) if duration else None,
            text_origin.value if text_origin else f"{directory}/text:{line}",
            audio_origin.value if audio_origin else f"{directory}/wav.scp:{audio.line}",
        )


def write_data_dir(directory: Path, utterances: Iterable[Utterance]) -> None:
    """They may come in any order. Nothing is written until the last has come."""
    recordings, rows = DiskTable[str](), DiskTable[tuple[str, str, str, float | None]]()
    has_segments = has_durations = False
    for each in utterances:
        segment = each.segment or Segment(each.id, 0, each.duration or -1)
        recordings[each.recording] = each.audio
        rows[each.id] = " ".join(each.words), each.speaker, segment.row(), each.duration
        has_segments |= bool(each.segment)
        has_durations |= bool(each.duration)
    write_rows(directory / "wav.scp", recordings.items())
    write_rows(directory / "text", ((key, text) for key, (text, *_) in rows.items()))
    write_speaker_maps(directory, ((key, speaker) for key, (_, speaker, *_) in rows.items()))
    if has_segments:  # then Kaldi sees only those that have one
        write_rows(directory / "segments", ((key, row) for key, (*_, row, _) in rows.items()))
    if has_durations:
        durations = ((key, f"{seconds:.4f}") for key, (*_, seconds) in rows.items() if seconds)
        write_rows(directory / "utt2dur", durations)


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


def read_speakers(directory: Path, utterances: Iterable[str]) -> dict[str, str]:
    """All that `iterate_speakers` gives, in memory."""
    return dict(iterate_speakers(directory, utterances))


def iterate_speakers(directory: Path, utterances: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each of `utterances` with its speaker; one that `utt2spk` does not list is its own."""
    listed = load_table(directory / "utt2spk", missing_ok=True)
    return ((key, listed.get(key, key)) for key in utterances)


def write_speaker_maps(directory: Path, utt2spk: Iterable[tuple[str, str]]) -> None:
    """The pairs of an utterance and its speaker may come in any order."""
    speakers = DiskTable(utt2spk)
    write_rows(directory / "utt2spk", speakers.items())
    by_speaker = sorted_on_disk(speakers.items(), itemgetter(1))
    with atomic_writer(directory / "spk2utt") as stream:  # one line may list a whole corpus
        for speaker, pairs in groupby(by_speaker, itemgetter(1)):
            words = chain([speaker], (f" {key}" for key, _ in pairs), ["\n"])
            stream.writelines(word.encode("utf-8", "surrogateescape") for word in words)


def _load_rows(path: Path, faults: list[str] | None) -> _Rows:
    return DiskTable((key, (value, line)) for key, (value, line) in unique_rows(path, faults))


def _load_if_present(path: Path, faults: list[str] | None) -> _Rows | None:
    """None also if it is empty."""
    return (_load_rows(path, faults) or None) if path.exists() else None


def _row_of(key: str, rows: _Rows | None) -> Row | None:
    found = None if rows is None else rows.get(key, None)
    return Row(*found) if found else None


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
