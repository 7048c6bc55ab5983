"""Where each sequence lies in a list of archives, in 24 bytes apiece."""

import hashlib
import json
import logging
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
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

INDEX_FOLDER = ".index"
INDEX_VERSION = 1
_ENTRY = np.dtype(
    [
        ("offset", "<u8"),
        ("archive", "<u4"),
        ("size", "<u4"),
        ("checksum", "<u4"),
        ("position", "<u2"),  # among the chunks of an example
        ("shape", "<u2"),
    ]
)
_SAMPLES_PER_ARCHIVE = 8
_SAMPLE_SIZE = 4096
_SHARED_SIZES = ("subsampling", "feat_dim", "ivector_dim", "refers")


@dataclass(frozen=True)
class EgsIndex:
    entries: NDArray[Any]
    shapes: list[Shape]

    @property
    def num_frames(self) -> int:
        """Of output."""
        return int(np.bincount(self.entries["shape"]) @ [shape.frames for shape in self.shapes])

    @property
    def contexts(self) -> tuple[int, int]:
        """The left and the right one that all egs have."""
        shapes = self.shapes
        return min(x.left_context for x in shapes), min(x.right_context for x in shapes)


def open_index(archives: Sequence[Path], folder: Path | None) -> EgsIndex:
    """Join the indexes of `archives`, as `index_of` gives them."""
    numbers: dict[Shape, int] = {}
    parts = []
    for number, archive in enumerate(archives):
        own = index_of(archive, folder)
        for shape, first in zip(own.shapes, _first_offsets(own), strict=True):
            if shape not in numbers:
                _check_alike(shape, numbers, archive, first)
                numbers[shape] = len(numbers)
        renumbered = np.array([numbers[shape] for shape in own.shapes], np.uint16)
        own.entries["archive"], own.entries["shape"] = number, renumbered[own.entries["shape"]]
        parts.append(own.entries)
    return EgsIndex(np.concatenate(parts), list(numbers))


def index_of(archive: Path, folder: Path | None) -> EgsIndex:
    """One archive's, from beside it or from `folder`. A new one is saved in `folder`."""
    name, expected = f"{archive.name}.npz", signature(archive)
    for place in filter(None, (archive.parent / INDEX_FOLDER, folder)):
        if index := _load(place / name, expected):
            return index
    numbers: dict[Shape, int] = {}
    index = EgsIndex(np.fromiter(_scan(archive, numbers), _ENTRY), list(numbers))
    if folder:
        _save(index, folder / name, expected)
    return index


def signature(archive: Path) -> str:
    """A digest of its size and of samples. What it misses, the entries' checksums catch."""
    with open_input(archive) as stream:
        size = os.fstat(stream.fileno()).st_size
        digest = hashlib.sha256(f"version {INDEX_VERSION} {size} ".encode())
        for offset in np.linspace(0, max(size - _SAMPLE_SIZE, 0), _SAMPLES_PER_ARCHIVE):
            digest.update(os.pread(stream.fileno(), _SAMPLE_SIZE, int(offset)))
    return digest.hexdigest()


def _load(path: Path, expected: str) -> EgsIndex | None:
    try:
        with path.open("rb") as stream, np.load(stream) as stored:
            if str(stored["signature"]) != expected:
                return None
            shapes = [Shape(*row) for row in json.loads(str(stored["shapes"]))]
            return EgsIndex(stored["entries"], shapes)
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
        return None


def _save(index: EgsIndex, path: Path, signature: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_writer(path) as stream:
            shapes = json.dumps(index.shapes)
            np.savez(stream, signature=signature, entries=index.entries, shapes=shapes)
    except OSError as error:
        logger.warning("%s: %s; the egs will be indexed again next time", path, error.strerror)


def _scan(archive: Path, shape_numbers: dict[Shape, int]) -> Iterator[tuple[int, ...]]:
    """Yield an entry for each chunk, and add each new shape to `shape_numbers`."""
    with open_input(archive) as stream:
        reader = BinaryReader(stream, str(archive))
        for _ in archive_keys(reader):
            offset = reader.offset
            chunks = read_example(reader)
            size = reader.offset - offset
            checksum = zlib.crc32(os.pread(stream.fileno(), size, offset))
            for position, chunk in enumerate(chunks):
                shape = shape_numbers.setdefault(chunk.shape, len(shape_numbers))
                yield offset, 0, size, checksum, position, shape


def _first_offsets(index: EgsIndex) -> list[int]:
    """Of each shape."""
    _, firsts = np.unique(index.entries["shape"], return_index=True)
    return list(index.entries["offset"][firsts].tolist())


def _check_alike(shape: Shape, earlier: Iterable[Shape], archive: Path, offset: int) -> None:
    for other in earlier:
        for size in (*_SHARED_SIZES, *["num_pdfs"] * (other.output == shape.output)):
            if getattr(shape, size) != getattr(other, size):
                raise InputError(
                    archive,
                    f"this eg has {size} {getattr(shape, size)}, but an earlier one has "
                    f"{getattr(other, size)}; use only egs made from the same features and tree",
                    offset=offset,
                )
