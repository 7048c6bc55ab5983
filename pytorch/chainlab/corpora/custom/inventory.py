"""The files under a corpus's folder, and which of them a manifest means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path

from chainlab.audio.source import is_audio
from chainlab.errors import InputError
from chainlab.files.folders import visible_files

MAX_FILES = 5_000_000
MAX_MANIFEST_BYTES = 10**9
_AUDIO_FOLDERS = ("", "clips", "wavs", "audio", "..")
_DRIVE = re.compile(r"(file://)?/?[A-Za-z]:(?=/)|file://")
_LOSSLESS_SUFFIXES = (".wav", ".flac")

_Parts = tuple[str, ...]


class Inventory:
    def __init__(self, top: Path, transcripts: str | None = None) -> None:
        """`transcripts` is a pattern for the names of the transcripts and manifests to read."""
        self.top, self._pattern = top, transcripts
        self.files = list(islice(visible_files(top), MAX_FILES + 1))
        if len(self.files) > MAX_FILES:
            raise InputError(top, f"holds over {MAX_FILES:,} files; name the corpus's own folder")
        self.audio = list(filter(is_audio, self.files))

    def with_suffix(self, suffixes: Collection[str]) -> list[Path]:
        """Compressed or not. Office leaves a `~$` file beside one that is open."""
        files = (path for path in self.files if not path.name.startswith("~$"))
        return [path for path in files if suffix_of(path) in suffixes]

    def is_chosen(self, path: Path) -> bool:
        if not self._pattern:
            return True
        name, pattern = _folded(self.name_of(path)), _folded(self._pattern)
        patterns = (pattern, f"*/{pattern}", f"*.{pattern.lstrip('.')}")
        return any(fnmatchcase(name, each) for each in patterns)

    def name_of(self, path: Path) -> str:
        return str(path.relative_to(self.top))

    def names_audio(self, text: str) -> bool:
        """As a file's name does, or its name less the suffix."""
        path = as_path(text)
        return is_audio(path) or (_folded(path.name),) in self._by_ending

    def locate(self, named: Path, home: Path) -> Path:
        """The audio that a manifest in `home` calls `named`, perhaps on another machine."""
        for folder in _AUDIO_FOLDERS:
            if os.path.isfile(place := home / folder / named):  # noqa: PTH113 - Path's may raise
                return place
        parts, base = _parts(named), _parts(home.relative_to(self.top))
        matches = self._by_ending.get(parts, [])
        # A longer path is believed only if it ends with the whole of one here.
        for first in range(len(parts)):
            for start in (base, ()):
                if whole := self._by_ending.get(("/", *start, *parts[first:])):
                    return best_copy(whole)
            if len(matches) < 10 and len({path.with_suffix("") for path in matches}) == 1:
                return best_copy(matches)
        return home / named

    @cached_property
    def _by_ending(self) -> dict[_Parts, list[Path]]:
        """With and without the suffix. A whole path from the top begins with `/`."""
        index = defaultdict(list)
        for path in self.audio:
            *folders, name = _parts(path.relative_to(self.top))
            for last in (name, name.rpartition(".")[0]):
                parts = ("/", *folders, last)
                for first in range(len(parts)):
                    index[parts[first:]].append(path)
        return index


def as_path(text: str) -> Path:
    """As written on any system."""
    text = text.replace("\\", "/")
    return Path(text[drive.end() :] if (drive := _DRIVE.match(text)) else text)


def suffix_of(path: Path) -> str:
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122 - faster


def best_copy(copies: Sequence[Path]) -> Path:
    """Of one recording in several formats."""
    return min(copies, key=lambda path: path.suffix.lower() not in _LOSSLESS_SUFFIXES)


def _folded(text: str) -> str:
    """Windows ignores case, and macOS decomposes accents."""
    return unicodedata.normalize("NFC", text).casefold()


def _parts(path: Path) -> _Parts:
    return tuple(_folded(part) for part in path.parts if part not in ("/", "//", ".."))
