"""Where each sequence lies in a list of archives, in 24 bytes apiece."""

import hashlib
import logging
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import InputError
from chainlab.files.atomic import atomic_writer
from chainlab.kaldi.archive import archive_keys, open_input
from chainlab.kaldi.binary import BinaryReader
from chainlab.kaldi.egs import Shape, read_example

logger = logging.getLogger(__name__)

INDEX_VERSION = 1
_ENTRY = np.dtype(
    [
        ("offset", "<u8"),
        ("archive", "<u4"),
        ("size", "<u4"),
        ("checksum", "<u4"),
        ("position", "<u2"),  # within a merged example
        ("shape", "<u2"),
    ]
)
_SAMPLES_PER_ARCHIVE = 8
_SAMPLE_SIZE = 4096
_SHARED_SIZES = ("subsampling", "feat_dim", "ivector_dim", "num_pdfs")


@dataclass(frozen=True)
class EgsIndex:
    entries: NDArray[Any]
    shapes: list[Shape]


def open_index(archives: Sequence[Path], path: Path | None) -> EgsIndex:
    """Load the index at `path` if it is of these archives; otherwise build it and save it there."""
    if path is None:
        return _build(archives)
    signature = _signature(archives)
    index = _load(path, signature)
    if index is None:
        index = _build(archives)
        _save(index, path, signature)
    return index


def _signature(archives: Sequence[Path]) -> str:
    """A digest of sizes and samples. What it misses, the entries' checksums catch when used."""
    digest = hashlib.sha256(f"version {INDEX_VERSION}".encode())
    for archive in archives:
        with open_input(archive) as stream:
            size = os.fstat(stream.fileno()).st_size
            digest.update(f" {size} ".encode())
            for offset in np.linspace(0, max(size - _SAMPLE_SIZE, 0), _SAMPLES_PER_ARCHIVE):
                digest.update(os.pread(stream.fileno(), _SAMPLE_SIZE, int(offset)))
    return digest.hexdigest()


def _load(path: Path, signature: str) -> EgsIndex | None:
    try:
        with path.open("rb") as stream, np.load(stream) as stored:
            if str(stored["signature"]) != signature:
                return None
            return EgsIndex(stored["entries"], [Shape(*row) for row in stored["shapes"].tolist()])
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
        return None


def _save(index: EgsIndex, path: Path, signature: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_writer(path) as stream:
            np.savez(stream, signature=signature, entries=index.entries, shapes=index.shapes)
    except OSError as error:
        logger.warning("%s: %s; the egs will be indexed again next time", path, error.strerror)


def _build(archives: Sequence[Path]) -> EgsIndex:
    shape_numbers: dict[Shape, int] = {}
    entries = np.fromiter(_scan(archives, shape_numbers), _ENTRY)
    return EgsIndex(entries, list(shape_numbers))


def _scan(archives: Sequence[Path], shape_numbers: dict[Shape, int]) -> Iterator[tuple[int, ...]]:
    """Yield an entry per sequence, and add each new shape to `shape_numbers`."""
    for number, archive in enumerate(archives):
        with open_input(archive) as stream:
            reader = BinaryReader(stream, str(archive))
            for _ in archive_keys(reader):
                offset = reader.offset
                chunks = read_example(reader)
                size = reader.offset - offset
                checksum = zlib.crc32(os.pread(stream.fileno(), size, offset))
                shape = chunks[0].shape
                if shape not in shape_numbers:
                    _check_alike(shape, next(iter(shape_numbers), shape), archive, offset)
                    shape_numbers[shape] = len(shape_numbers)
                for position in range(len(chunks)):
                    yield offset, number, size, checksum, position, shape_numbers[shape]


def _check_alike(shape: Shape, first: Shape, archive: Path, offset: int) -> None:
    for size in _SHARED_SIZES:
        if getattr(shape, size) != getattr(first, size):
            raise InputError(
                archive,
                f"this eg has {size} {getattr(shape, size)}, but the first has "
                f"{getattr(first, size)}; use only egs made from the same features and tree",
                offset=offset,
            )
