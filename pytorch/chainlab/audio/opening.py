"""The bytes that a location in `wav.scp` stands for: a file, a command's output, or an entry."""

import io
import os
import subprocess
from pathlib import Path
from typing import BinaryIO

from chainlab.audio.source import AudioSource
from chainlab.errors import AudioError
from chainlab.files.folders import exists
from chainlab.files.trust import is_trusted
from chainlab.kaldi.tables import split_archive_entry


def open_bytes(source: AudioSource) -> BinaryIO:
    """The stream can seek, so what comes from a pipe is held whole."""
    if source.content is not None:
        return io.BytesIO(source.content)
    if source.is_command:
        return _run(source.location)
    try:
        if in_archive := split_archive_entry(source.location):
            return _read_from_archive(*in_archive)
        path = Path(source.location)
        return io.BytesIO(path.read_bytes()) if path.is_fifo() else path.open("rb")
    except OSError as error:
        raise AudioError(f"{source.location} cannot be opened ({error.strerror})") from None


def version_of(source: AudioSource) -> tuple[int, int] | None:
    """A file's size and time, as a key for caches. None for a pipe, or anything else."""
    path = Path(source.location)
    if source.content is not None or source.is_command or not (exists(path) and path.is_file()):
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _run(command: str) -> BinaryIO:
    # Tables are checked as they are read, with a better message. This holds whatever the route.
    if not is_trusted() or os.environ.get("CHAINLAB_DRY_RUN"):
        raise AudioError(f"the command {command!r} runs only with --trust-code, and in no dry run")
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command.removesuffix("|")],
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        message = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise AudioError(f"the command `{command}` failed: {message}")
    return io.BytesIO(done.stdout)


def _read_from_archive(archive: Path, offset: str) -> BinaryIO:
    with archive.open("rb") as stream:
        stream.seek(int(offset))
        riff_header = stream.read(8)
        size = min(int.from_bytes(riff_header[4:], "little"), archive.stat().st_size)
        return io.BytesIO(riff_header + stream.read(size))
