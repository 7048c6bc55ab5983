"""What commands share: their choice of channel, output files, and failures on single recordings."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from chainlab.errors import InputError
from chainlab.files.atomic import write_text

if TYPE_CHECKING:
    from chainlab.transcripts.recordings import Recording

_DESCRIPTOR_FOLDERS = {Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")}


def on_channel(recordings: Iterable["Recording"], channel: int | None) -> list["Recording"]:
    """A segment that names its own channel keeps that."""
    return [replace(each, source=each.source.on_channel(channel)) for each in recordings]


def check_targets(paths: Iterable[Path], force: bool) -> None:
    """Before any work is done. A file of that name may be the user's own transcript."""
    for path in paths:
        if path.is_dir():
            raise InputError(path, "is a folder, where a file is to go; choose another place")
        if not is_stream(path):
            if path.exists() and not force:
                raise exists_error(path)
            check_writable(path.absolute().parent)


def exists_error(path: Path) -> InputError:
    return InputError(path, "exists; give --force to replace it, or choose another place")


def check_writable(folder: Path) -> None:
    """It need not exist yet."""
    nearest = next(filter(Path.exists, (folder, *folder.parents)))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(nearest, "is no folder that you may write in; choose another place")


def is_stream(path: Path) -> bool:
    """A device, a pipe, or a file that the shell has opened for us, as /dev/stdout may be."""
    return path.exists() and (path.parent in _DESCRIPTOR_FOLDERS or not path.is_file())


def write_result(path: Path, text: str) -> None:
    """Through a link, and into a device such as /dev/stdout."""
    if is_stream(path):
        with path.open("a", encoding="utf-8") as stream:
            stream.write(text)
    else:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        write_text(path.resolve(), text)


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
