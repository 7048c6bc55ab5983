"""Fingerprints of a step's inputs, from their content alone: no clock, and no location."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

from chainlab.audio.source import AudioSource, is_audio
from chainlab.files.folders import visible_files
from chainlab.files.hashes import cached_hash, content_hash
from chainlab.kaldi.tables import split_archive_entry, unique_rows

_SAMPLES, _SAMPLE_BYTES = 64, 2**18
_AUDIO_SAMPLE_BYTES = 2**12
_LARGEST_EDITED, _MAX_READ_EVERY_TIME = 2**24, 2**20
# Another suffix here would change the digest of corpora that have such files, and so retrain.
_COUNTED_BY_SIZE = {".aif", ".aiff", ".flac", ".mp3", ".ogg", ".opus", ".sph", ".wav"}
_BEFORE_DATA = re.compile(rb" /.*/data/")


@cache
def digest(path: Path) -> str | None:
    """None if nothing is at `path`. Audio may count by its size alone: see `audio_digest`."""
    return _digest(path)


def _digest(path: Path) -> str | None:
    """Not cached, since a folder may hold millions of files."""
    if path.is_dir():
        pieces = _directory_pieces(path)
    elif not path.exists():
        return None
    elif path.suffix.lower() in _COUNTED_BY_SIZE:
        return str(path.stat().st_size)
    elif is_audio(path) or (path.suffix != ".scp" and path.stat().st_size > _MAX_READ_EVERY_TIME):
        return cached_hash(path, _sampled)
    else:
        pieces = _script_pieces(path) if path.suffix == ".scp" else _file_pieces(path)
    return _hash(pieces)


@cache
def audio_digest(path: Path) -> str | None:
    """Of every byte of the audio that `path` is, holds or lists, wherever that audio lies.

    None if there is no audio, or if a command in a wav.scp names a file that is not there.
    """
    return _audio_digest(path)


def _audio_digest(path: Path) -> str | None:
    if path.is_dir():
        found = ((each.relative_to(path), _audio_digest(each)) for each in visible_files(path))
        pieces = (os.fsencode(f"{name} {hashed}\n") for name, hashed in found if hashed)
        return _hash(chain([first], pieces)) if (first := next(pieces, None)) else None
    with suppress(OSError):
        if path.name == "wav.scp" and path.exists():
            entries = (f"{key} {_by_content(source)}\n" for key, source, _ in _recordings(path))
            return _hash(map(os.fsencode, entries))
        return content_hash(path) if is_audio(path) else None
    return None


@cache
def sampled_audio_digest(script: Path) -> str:
    """What records of version 2 hold for a wav.scp: each file counts by its size and a sample."""

    def pieces() -> Iterator[bytes]:
        for key, source, audio in _recordings(script):
            if audio and audio.is_file():
                source, size = replace(source, location=""), audio.stat().st_size
                with audio.open("rb") as file:
                    file.seek(size // 2)
                    yield b"%d %s" % (size, file.read(_AUDIO_SAMPLE_BYTES))
            yield os.fsencode(f"{key} {source.entry()}\n")

    return _hash(pieces())


def missing_audio(script: Path) -> list[Path]:
    return [audio for _, _, audio in _recordings(script) if audio and not audio.exists()]


def fingerprint(path: Path) -> str:
    """Of a file that a step wrote, to tell later whether the user has changed it."""
    if path.is_symlink():
        return "link"
    if path.suffix == ".scp":  # it follows its archives when they move
        with path.open("rb") as lines:
            return _hash(_BEFORE_DATA.sub(b" ", line) for line in lines)
    size = path.stat().st_size
    return (
        str(size) if size > _LARGEST_EDITED or path.suffix == ".ark" else _hash([path.read_bytes()])
    )


def _recordings(script: Path) -> Iterator[tuple[str, AudioSource, Path | None]]:
    """With the file of each, unless it comes from a command or an archive."""
    for key, (entry, _) in unique_rows(script, faults=[]):
        source = AudioSource.parse(entry)
        is_file = not (source.is_command or split_archive_entry(source.location))
        yield key, source, Path(source.location) if is_file else None


def _by_content(source: AudioSource) -> str:
    """The entry, with a hash in the place of each file's path."""
    if heard := source.distortion:
        heard = heard._replace(room=_content_of(heard.room), noise=_content_of(heard.noise))
    return replace(source, location=_content_of(source.location), distortion=heard).entry()


def _content_of(location: str) -> str:
    if location.endswith("|"):
        return _command_by_content(location)
    path, offset = split_archive_entry(location) or (Path(location), "")
    with suppress(OSError):  # the step says what is wrong with the file
        if path.is_file():
            return f"{content_hash(path)} {offset}"
    return location


def _command_by_content(command: str) -> str:
    """Stage 0 starts a command with `cd HOME &&` if the paths in it are relative."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    home, words = (Path(words[1]), words[3:]) if words[:3:2] == ["cd", "&&"] else (Path(), words)
    files = {word: home / word for word in words if is_audio(Path(word))}
    hashes = {word: content_hash(file.resolve(strict=True)) for word, file in files.items()}
    return " ".join(hashes.get(word) or word for word in words)


def _sampled(path: Path) -> str:
    return _hash(_file_pieces(path))


def _hash(pieces: Iterable[bytes]) -> str:
    hasher = hashlib.sha256()
    for piece in pieces:
        hasher.update(piece)
    return hasher.hexdigest()[:24]


def _file_pieces(path: Path) -> Iterator[bytes]:
    """All of a file up to 16 MiB; of a larger one, its size and 16 MiB of evenly spaced samples."""
    size = path.stat().st_size
    yield str(size).encode()
    with path.open("rb") as file:
        if size <= _SAMPLES * _SAMPLE_BYTES:
            yield file.read()
            return
        for sample in range(_SAMPLES):
            file.seek((size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
            yield file.read(_SAMPLE_BYTES)


def _script_pieces(path: Path) -> Iterator[bytes]:
    """An scp file stands for what it points to."""
    for key, (location, _) in unique_rows(path, faults=[]):
        if in_archive := split_archive_entry(location):
            target = f"{digest(_after_move(in_archive[0]))} {in_archive[1]}"
        else:
            source = AudioSource.parse(location)
            audio = Path(source.location)
            size = audio.stat().st_size if not source.is_command and audio.is_file() else None
            target = f"{location} {size}"
        yield os.fsencode(f"{key} {target}\n")


def _after_move(archive: Path) -> Path:
    """A dry run leaves the scp files of a work directory that was moved as they were."""
    location = os.environ.get("CHAINLAB_LAST_LOCATION")
    if location and any(archive.is_relative_to(Path(location, top)) for top in ("data", "exp")):
        return archive.relative_to(location)
    return archive


def _directory_pieces(directory: Path) -> Iterator[bytes]:
    for path in visible_files(directory):
        yield os.fsencode(f"{path.relative_to(directory)} {_digest(path)}\n")
