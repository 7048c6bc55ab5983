"""Kaldi archives: a key, a space and a binary object, over and over."""

from collections.abc import Iterator
from os import PathLike
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import InputError
from chainlab.kaldi.binary import BINARY_MARKER, BinaryReader
from chainlab.kaldi.matrix import encode_matrix, read_stored_matrix

_LARGEST_MATRIX = 1 << 33  # bytes: a network's output for some hours of audio


def open_input(path: str | PathLike[str], buffering: int = -1) -> BinaryIO:
    """Open a file that the user named, so that failing to is an InputError."""
    try:
        return open(path, "rb", buffering)  # noqa: PTH123
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from None


def archive_keys(reader: BinaryReader) -> Iterator[str]:
    """Yield each key, with `reader` at its object, which the caller must consume."""
    while reader.peek(1):
        key = reader.token()
        expect_binary(reader)
        yield key


def expect_binary(reader: BinaryReader) -> None:
    if reader.take(len(BINARY_MARKER)) != BINARY_MARKER:
        raise reader.error(
            "no binary Kaldi object starts here; if this is a text archive (ark,t), "
            "copy it to a binary one with the matching Kaldi program",
            reader.offset - len(BINARY_MARKER),
        )


def read_matrices(stream: BinaryIO, name: str) -> Iterator[tuple[str, NDArray[np.floating]]]:
    """Yield the entries of a binary archive of matrices. `name` is for error messages."""
    reader = BinaryReader(stream, name, size_limit=_LARGEST_MATRIX)
    for key in archive_keys(reader):
        yield key, read_stored_matrix(reader).decode()


def write_matrix(stream: BinaryIO, key: str, matrix: NDArray[Any]) -> None:
    """Append an entry to a binary archive: float64 as it is, anything else as float32."""
    encoded_key = key.encode("utf-8", "surrogateescape")
    if encoded_key.split() != [encoded_key]:
        raise ValueError(f"an archive's key must be one word, not {key!r}")
    stream.write(encoded_key + b" " + BINARY_MARKER + encode_matrix(matrix))


def read_matrix_at(
    location: str, rows: slice | NDArray[np.integer] = slice(None)
) -> NDArray[np.floating]:
    """`location` is as in an scp file: `ARCHIVE:OFFSET`."""
    archive, _, offset = location.rpartition(":")
    if not offset.isdecimal():
        raise InputError(location, "expected an archive and an offset; copy it with copy-feats")
    with open_input(archive) as stream:
        stream.seek(int(offset))
        reader = BinaryReader(stream, location, size_limit=_LARGEST_MATRIX)
        expect_binary(reader)
        return read_stored_matrix(reader).decode(rows)


def read_matrix(path: str | PathLike[str]) -> NDArray[np.floating]:
    """Read a file that holds one matrix, binary or text, such as `lda.mat`."""
    with open_input(path) as stream:
        content = stream.read()
    reader = BinaryReader(content, str(path))
    if reader.accept(BINARY_MARKER):
        return read_stored_matrix(reader).decode()
    return _parse_text_matrix(content, path)


def _parse_text_matrix(content: bytes, path: str | PathLike[str]) -> NDArray[np.float32]:
    if not (content.lstrip().startswith(b"[") and content.rstrip().endswith(b"]")):
        raise InputError(path, "is not a Kaldi matrix: neither binary, nor text between [ and ]")
    body = content.rstrip()[:-1].replace(b"[", b" ", 1)
    rows: list[list[float]] = []
    for number, line in enumerate(body.splitlines(), start=1):
        try:
            row = [float(field) for field in line.split()]
        except ValueError:
            raise InputError(path, "a matrix may hold only numbers", line=number) from None
        if row and rows and len(row) != len(rows[0]):
            problem = f"this row has {len(row)} columns, the first has {len(rows[0])}"
            raise InputError(path, problem, line=number)
        if row:
            rows.append(row)
    return np.array(rows, np.float32) if rows else np.empty((0, 0), np.float32)
