"""The recordings that a command line names: files, folders, and Kaldi data directories."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, product
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.audio.commands import check_audio_script
from chainlab.audio.distortion import Signal
from chainlab.audio.source import AudioSource, is_audio
from chainlab.audio.streaming import read_blocks
from chainlab.audio.tracks import expected_duration
from chainlab.audio.waveforms import source_of
from chainlab.errors import InputError
from chainlab.files.folders import exists, visible_files
from chainlab.files.text import MAX_TRANSCRIPT_BYTES, check_size, read_entries
from chainlab.kaldi.data_dir import Utterance, read_segments
from chainlab.kaldi.tables import read_table
from chainlab.transcripts.timed.cue import Cue
from chainlab.transcripts.timed.formats import TIER_SUFFIXES, TIMED_SUFFIXES, read_timed

_BESIDE = (".txt", ".lab", *TIMED_SUFFIXES, ".TextGrid")


@dataclass(frozen=True)
class Recording:
    name: str
    """Its id in a data directory, or its path within what the user named, without the suffix."""
    source: AudioSource
    start: float = 0
    end: float | None = None
    data_dir: Path | None = None
    listed_as: str = ""
    """Its id there, which stays if the name must change."""

    @classmethod
    def of_utterance(cls, utterance: Utterance) -> Self:
        _, start, end, _ = utterance.span
        return cls(utterance.id, source_of(utterance), start, None if end < 0 else end)

    @property
    def key(self) -> str:
        """The name as one printable word, for tables."""
        return "_".join(os.fsencode(self.name).decode(errors="backslashreplace").split())

    def blocks(self, sample_rate: int) -> Iterator[Signal]:
        return read_blocks(self.source, sample_rate, self.start, self.end)

    def expected_duration(self) -> float:
        """In seconds, without decoding, so it may be wrong. It is 0 if nothing says."""
        return max(0, (self.end or expected_duration(self.source)) - self.start)

    def place_in(self, folder: Path, suffix: str) -> Path:
        """An id from a table may hold anything, but does not lead out of the folder."""
        parts = ("_" if part in ("", ".", "..") else part for part in self.name.split("/"))
        return folder / ("/".join(parts) + suffix)


def find_recordings(paths: Sequence[Path]) -> list[Recording]:
    """Those that would share a name get their suffixes, then whole paths, then numbers."""
    found = list(dict.fromkeys(each for path in paths for each in _recordings_at(path)))
    if not found:
        raise InputError(paths[0], "holds no wav.scp and no audio or video; name the files")
    numbers = count(1)
    for rename in (_with_suffix, _whole_path, lambda each: f"{each.name}-{next(numbers)}"):
        uses = Counter(each.key for each in found)
        found = [replace(each, name=rename(each)) if uses[each.key] > 1 else each for each in found]
    return found


class WrittenText(NamedTuple):
    path: Path
    lines: dict[int, str]
    """By their numbers, or those of the cues."""
    cues: dict[int, Cue] | None = None
    origin: float = 0
    """The time in the audio at which the file's own clock starts."""

    @property
    def has_tiers(self) -> bool:
        return self.path.suffix.lower() in TIER_SUFFIXES


def find_transcript(recording: Recording, named: Path | None) -> Path:
    if recording.data_dir and not named:
        return recording.data_dir / "text"
    return named or _transcript_beside(Path(recording.source.location))


def read_transcript(recording: Recording, named: Path | None, tiers: Sequence[str]) -> WrittenText:
    path = find_transcript(recording, named)
    if recording.data_dir and not named:
        if recording.listed_as not in (text := _read_text(recording.data_dir)):
            raise InputError(path, "has no line for it; add one")
        return WrittenText(path, {1: text[recording.listed_as]})
    if path.is_file():
        check_size(path, MAX_TRANSCRIPT_BYTES)
    if path.suffix.lower() not in TIMED_SUFFIXES:
        return WrittenText(path, dict(read_entries(path)))
    timed = read_timed(path, Path(recording.source.location), tiers)
    cues = dict(enumerate(sorted(timed.cues), 1))
    lines = {number: " ".join(cue.text.split()) for number, cue in cues.items()}
    return WrittenText(path, lines, cues, timed.origin)


def _transcript_beside(audio: Path) -> Path:
    if not exists(audio):
        raise InputError(audio, "does not exist; check the path")
    for suffix in _BESIDE:
        for spelling, name in product((suffix, suffix.upper()), (audio.stem, audio.name)):
            if exists(path := audio.with_name(name + spelling)):
                return path
    problem = "has no .txt or .lab file beside it, nor subtitles, a TextGrid or an ELAN file"
    raise InputError(audio, f"{problem}; write one, or give --text")


@lru_cache(maxsize=1)
def _read_text(data_dir: Path) -> dict[str, str]:
    return read_table(data_dir / "text")


def _recordings_at(path: Path) -> list[Recording]:
    if not (exists(path) and path.is_dir()):
        return [Recording(path.stem, AudioSource.of_file(path))]
    if (path / "wav.scp").exists():
        return list(_in_data_dir(path))
    files = list(filter(is_audio, visible_files(path)))
    names = (str(file.relative_to(path).with_suffix("")) for file in files)
    return list(map(Recording, names, map(AudioSource.of_file, files)))


def _in_data_dir(directory: Path) -> Iterator[Recording]:
    check_audio_script(directory / "wav.scp")
    entries = read_table(directory / "wav.scp")
    for key, (recording, start, end, channel) in read_segments(directory, entries).items():
        source = AudioSource.parse(entries[recording]).on_channel(channel)
        yield Recording(key, source, start, None if end < 0 else end, directory, key)


def _with_suffix(recording: Recording) -> str:
    return recording.name + ("" if recording.data_dir else Path(recording.source.location).suffix)


def _whole_path(recording: Recording) -> str:
    path = recording.data_dir / recording.name if recording.data_dir else recording.source.location
    return str(Path(path).absolute()).removeprefix(f"{Path.cwd()}/").lstrip("/")
