"""What commands share: the choice of audio, output files, and failures on single recordings."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.files.folders import exists

if TYPE_CHECKING:
    from chainlab.transcripts.recordings import Recording

_DESCRIPTOR_FOLDERS = {Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")}
_CURES: dict[int | None, str] = {
    errno.ENOSPC: "the disk is full, so make room, and run again",
    errno.EDQUOT: "your quota is full, so make room, and run again",
    errno.ENAMETOOLONG: "give the recording a shorter name",
}


def select_audio(
    recordings: Iterable["Recording"], track: int | None, channel: int | None = None
) -> list["Recording"]:
    """An entry of a data directory that names its own track or channel keeps that."""
    return [
        replace(each, source=each.source.on_track(track).on_channel(channel)) for each in recordings
    ]


def check_targets(paths: Iterable[Path], force: bool) -> None:
    """Before any work is done. A file of that name may be the user's own transcript."""
    for path in paths:
        if exists(path) and path.is_dir():
            raise InputError(path, "is a folder, where a file is to go; choose another place")
        if not is_stream(path):
            if exists(path) and not force:
                raise exists_error(path)
            check_writable(path.absolute().parent)


def exists_error(path: Path) -> InputError:
    return InputError(path, "exists; give --force to replace it, or choose another place")


def check_writable(folder: Path) -> None:
    """It need not exist yet."""
    nearest = next(filter(exists, (folder, *folder.parents)))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(nearest, "is no folder that you may write in; choose another place")


def is_stream(path: Path) -> bool:
    """A device, a pipe, or a file that the shell has opened for us, as /dev/stdout may be."""
    return exists(path) and (path.parent in _DESCRIPTOR_FOLDERS or not path.is_file())


def write_result(path: Path, text: str) -> None:
    """Through a link, and into a device such as /dev/stdout."""
    with writing(path):
        if is_stream(path):
            with path.open("a", encoding="utf-8") as stream:
                stream.write(text)
        else:
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            # A new result can be made again, but what it replaces may be the user's only copy.
            write_text(target, text, durable=target.exists())


def print_result(text: str) -> None:
    """Print `text` at once. The standard output may be a file on a disk that fills."""
    try:
        with writing("the standard output"):
            print(text, end="", flush=True)
    except InputError:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try again as it exits
        raise


@contextmanager
def writing(target: Path | str) -> Iterator[None]:
    """Turn the system's refusal to write `target` into an error that names it and the cure."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cure = _CURES.get(error.errno, "choose another place")
        raise InputError(target, f"could not be written ({error.strerror}); {cure}") from None


class Failures:
    """One bad recording does not stop the others."""

    def __init__(self, command: str, total: int) -> None:
        self._command, self._total, self._count = command, total, 0

    def report(self, name: str, error: Exception) -> None:
        self._count += 1
        print(f"{self._command}: error: {name}: {error}", file=sys.stderr)

    def exit_status(self) -> int:
        if self._count and self._total > 1:
            print(f"{self._command}: {self._count} of {self._total} failed", file=sys.stderr)
        return 1 if self._count else 0
