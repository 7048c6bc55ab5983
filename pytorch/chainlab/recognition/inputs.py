"""The recordings that a command line names: files, folders, and Kaldi data directories."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from chainlab.audio.source import AUDIO_SUFFIXES, AudioSource
from chainlab.audio.streaming import FFMPEG_SUFFIXES, read_blocks
from chainlab.audio.surroundings import Signal
from chainlab.errors import InputError
from chainlab.formats.data_dir import read_segments
from chainlab.formats.folders import visible_files
from chainlab.formats.tables import read_table
from chainlab.formats.text import read_entries

_BESIDE = (".txt", ".lab", ".TXT", ".LAB")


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

    @property
    def key(self) -> str:
        """The name as one printable word, for tables."""
        return "_".join(os.fsencode(self.name).decode(errors="replace").split())

    def blocks(self, sample_rate: int) -> Iterator[Signal]:
        return read_blocks(self.source, sample_rate, self.start, self.end)

    def place_in(self, folder: Path, suffix: str) -> Path:
        """An id from a table may hold anything, but does not lead out of the folder."""
        parts = ("_" if part in ("", ".", "..") else part for part in self.name.split("/"))
        return folder / ("/".join(parts) + suffix)


def find_recordings(paths: Sequence[Path]) -> list[Recording]:
    """Files that would share a name go by their whole paths instead."""
    found = list(dict.fromkeys(each for path in paths for each in _recordings_at(path)))
    uses = Counter(each.key for each in found)
    return [replace(each, name=_long_name(each)) if uses[each.key] > 1 else each for each in found]


def read_transcript(recording: Recording, named: Path | None) -> str:
    if recording.data_dir and not named:
        if recording.listed_as not in (text := _read_text(recording.data_dir)):
            raise InputError(recording.data_dir / "text", "has no line for it; add one")
        return text[recording.listed_as]
    audio = Path(recording.source.location)
    beside = [
        stem.with_name(stem.name + end)
        for stem in (audio.with_suffix(""), audio)
        for end in _BESIDE
    ]
    path = named or next(filter(Path.exists, beside), None)
    if path is None:
        raise InputError(audio, "has no .txt or .lab file beside it; write one, or give --text")
    return " ".join(line for _, line in read_entries(path))


@lru_cache(maxsize=1)
def _read_text(data_dir: Path) -> dict[str, str]:
    return read_table(data_dir / "text")


def _recordings_at(path: Path) -> list[Recording]:
    if not path.is_dir():
        return [Recording(path.stem, AudioSource.of_file(path))]
    if (path / "wav.scp").exists():
        return list(_in_data_dir(path))
    suffixes = AUDIO_SUFFIXES | FFMPEG_SUFFIXES
    files = [file for file in visible_files(path) if file.suffix.lower() in suffixes]
    if not files:
        raise InputError(path, f"holds no wav.scp and no audio ({' '.join(sorted(suffixes))})")
    names = (str(file.relative_to(path).with_suffix("")) for file in files)
    return list(map(Recording, names, map(AudioSource.of_file, files)))


def _in_data_dir(directory: Path) -> Iterator[Recording]:
    entries = read_table(directory / "wav.scp")
    for key, (recording, start, end) in read_segments(directory, entries).items():
        source = AudioSource.parse(entries[recording])
        yield Recording(key, source, start, None if end < 0 else end, directory, key)


def _long_name(recording: Recording) -> str:
    path = recording.data_dir / recording.name if recording.data_dir else recording.source.location
    return str(Path(path).absolute()).removeprefix(f"{Path.cwd()}/").lstrip("/")
