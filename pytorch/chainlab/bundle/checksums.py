"""The sizes and checksums that a manifest keeps of its bundle's files."""

import zlib
from itertools import chain
from pathlib import Path
from typing import Any

from chainlab.files.folders import visible_files

_BLOCK_BYTES = 2**20


def checksums(folder: Path, contents: list[Path]) -> dict[str, dict[str, Any]]:
    """Of the files and folders `contents`, by their paths within `folder`."""
    return {
        path.relative_to(folder).as_posix(): {"bytes": path.stat().st_size, "crc32": _crc32(path)}
        for path in contents_of(contents)
    }


def contents_of(paths: list[Path]) -> list[Path]:
    """Those of `paths` that are files, and the files in those that are folders."""
    return sorted([*filter(Path.is_file, paths), *chain.from_iterable(map(visible_files, paths))])


def difference(path: Path, recorded: dict[str, Any]) -> str | None:
    if not path.is_file():
        return "is missing"
    size, expected = path.stat().st_size, recorded["bytes"]
    if size != expected:
        symptom = "is cut short" if size < expected else "has changed"
        return f"{symptom}: it has {size:,} bytes, and was made with {expected:,}"
    return None if _crc32(path) == recorded["crc32"] else "is corrupt: its checksum has changed"


def _crc32(path: Path) -> str:
    """It is meant for accidents, and is quick enough to read every byte of a large graph."""
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"
