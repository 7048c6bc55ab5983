"""Writes a training's files, and explains a full disk. It needs no torch."""

from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.files.atomic import atomic_writer


def write_whole(path: Path, content: bytes | memoryview) -> None:
    try:
        with atomic_writer(path) as stream:
            stream.write(content)
    except OSError as error:
        raise ChainlabError(
            f"could not write {path} ({error.strerror}). The earlier checkpoints are whole: "
            "make room, and run the same command again."
        ) from None
