"""Kaldi data directories: which audio, who speaks, and what is said."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from chainlab.errors import InputError
from chainlab.formats.tables import Row, read_rows, read_table, write_table
from chainlab.formats.text import split_words


class Segment(NamedTuple):
    """A stretch of a recording, in seconds. An end of -1 is the recording's."""

    recording: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Utterance:
    id: str
    speaker: str
    audio: str
    """The recording's entry in `wav.scp`: a path, or a command that ends in `|`."""
    words: tuple[str, ...]
    segment: Segment | None = None
    duration: float | None = None

    @property
    def recording(self) -> str:
        return self.segment.recording if self.segment else self.id


def read_data_dir(directory: Path) -> list[Utterance]:
    """The utterances of `text`, sorted by id. Without `utt2spk`, each is its own speaker."""
    recordings = read_table(directory / "wav.scp")
    speakers = _read_if_present(directory / "utt2spk")
    segments = _read_if_present(directory / "segments")
    durations = _read_if_present(directory / "utt2dur")
    utterances = []
    for key, (transcript, line) in sorted(read_rows(directory / "text").items()):
        segment = _parse_segment(directory / "segments", segments[key]) if key in segments else None
        audio = recordings.get(segment.recording if segment else key)
        if not audio or (speakers and key not in speakers):
            table = "utt2spk" if audio else "wav.scp (through segments)" if segments else "wav.scp"
            problem = f"{key!r} has no entry in {table}; add one, or remove this line"
            raise InputError(directory / "text", problem, line=line)
        speaker = speakers[key].value if speakers else key
        duration = (
            _parse_seconds(directory / "utt2dur", durations[key]) if key in durations else None
        )
        utterances.append(
            Utterance(key, speaker, audio, split_words(transcript), segment, duration)
        )
    return utterances


def write_data_dir(directory: Path, utterances: Collection[Utterance]) -> None:
    write_table(directory / "wav.scp", {each.recording: each.audio for each in utterances})
    write_table(directory / "text", {each.id: " ".join(each.words) for each in utterances})
    write_speaker_maps(directory, {each.id: each.speaker for each in utterances})
    segments = {
        each.id: f"{each.recording} {each.segment.start:.4f} {each.segment.end:.4f}"
        for each in utterances
        if each.segment
    }
    if segments:
        write_table(directory / "segments", segments)
    durations = {each.id: f"{each.duration:.4f}" for each in utterances if each.duration}
    if durations:
        write_table(directory / "utt2dur", durations)


def read_speakers(directory: Path, utterances: Collection[str]) -> dict[str, str]:
    """The speaker of each of `utterances`; one that `utt2spk` does not list is its own."""
    rows = _read_if_present(directory / "utt2spk")
    return {key: rows[key].value if key in rows else key for key in utterances}


def write_speaker_maps(directory: Path, utt2spk: Mapping[str, str]) -> None:
    spk2utt = defaultdict(list)
    for utterance in sorted(utt2spk):
        spk2utt[utt2spk[utterance]].append(utterance)
    write_table(directory / "utt2spk", utt2spk)
    write_table(directory / "spk2utt", {key: " ".join(ids) for key, ids in spk2utt.items()})


def _read_if_present(path: Path) -> dict[str, Row]:
    return read_rows(path) if path.exists() else {}


def _parse_seconds(path: Path, row: Row) -> float:
    try:
        if math.isfinite(seconds := float(row.value)):
            return seconds
    except ValueError:
        pass
    raise InputError(path, f"expected seconds, such as 1.25, not {row.value!r}", line=row.line)


def _parse_segment(path: Path, row: Row) -> Segment:
    fields = row.value.split()
    if len(fields) != 3:
        raise InputError(path, "expected: utterance, recording, start, end", line=row.line)
    start, end = (_parse_seconds(path, Row(field, row.line)) for field in fields[1:])
    if start < 0 or (end <= start and end != -1):
        raise InputError(path, "a segment must start at 0 or later, before its end", line=row.line)
    return Segment(fields[0], start, end)
