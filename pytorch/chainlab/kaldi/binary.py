"""Kaldi's binary encoding: tokens, size-tagged numbers and raw arrays, from a file or a pipe."""

import struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from chainlab.errors import InputError

BINARY_MARKER = b"\0B"

_READ_AHEAD = 1 << 15
_LARGEST_READ = 1 << 24
_LONGEST_TOKEN = 4096
_TAGGED_INT = struct.Struct("<bi")
_TAGGED_FLOAT = struct.Struct("<bf")


class BinaryReader:
    """A cursor whose every error names the file and the byte offset.

    `offset` is the position of `source` within the file called `name`. A stream is read ahead of
    the cursor. Sizes found in it are never trusted: memory is taken only as the bytes arrive, and
    no item may be larger than `size_limit` bytes.
    """

    def __init__(
        self, source: BinaryIO | bytes, name: str, offset: int = 0, size_limit: int = 1 << 28
    ) -> None:
        self.name = name
        self._size_limit = size_limit
        self._stream = None if isinstance(source, bytes) else source
        self._buffer = source if isinstance(source, bytes) else b""
        self._buffer_offset = offset
        self._cursor = 0

    @property
    def offset(self) -> int:
        return self._buffer_offset + self._cursor

    def error(self, problem: str, offset: int | None = None) -> InputError:
        return InputError(self.name, problem, offset=self.offset if offset is None else offset)

    def corrupt(self, symptom: str, offset: int | None = None) -> InputError:
        cure = "the file is corrupt or of another kind: check the path, or write it again"
        return self.error(f"{symptom}; {cure}", offset)

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or fewer at the end of the file."""
        self._fill(size)
        return self._buffer[self._cursor : self._cursor + size]

    def take(self, size: int) -> bytes:
        start = self._advance(size)
        return self._buffer[start : start + size]

    def unpack(self, layout: struct.Struct) -> tuple[Any, ...]:
        start = self._advance(layout.size)
        return layout.unpack_from(self._buffer, start)

    def array(self, dtype: DTypeLike, count: int) -> NDArray[Any]:
        """A read-only array of `count` items."""
        return np.frombuffer(self.take(count * np.dtype(dtype).itemsize), dtype)

    def accept(self, literal: bytes) -> bool:
        """Step over `literal` if it comes next."""
        found = self._buffer.startswith(literal, self._cursor) or (
            self._fill(len(literal)) and self._buffer.startswith(literal, self._cursor)
        )
        if found:
            self._cursor += len(literal)
        return found

    def expect(self, literal: bytes) -> None:
        if not self.accept(literal):
            found = self.take(len(literal))
            raise self.corrupt(f"expected {literal!r}, found {found!r}", self.offset - len(found))

    def token(self) -> str:
        """The text up to the next space, which is consumed too."""
        while (end := self._buffer.find(b" ", self._cursor, self._cursor + _LONGEST_TOKEN)) < 0:
            buffered = len(self._buffer) - self._cursor
            if buffered >= _LONGEST_TOKEN:
                raise self.corrupt("expected a word followed by a space")
            if not self._fill(buffered + 1):
                raise self._truncated(buffered + 1)
        return self.take(end + 1 - self._cursor)[:-1].decode("utf-8", "surrogateescape")

    def int32(self) -> int:
        return int(self._tagged(_TAGGED_INT))

    def float32(self) -> float:
        return float(self._tagged(_TAGGED_FLOAT))

    def count(self) -> int:
        value = self.int32()
        if value < 0:
            raise self.corrupt(f"a size is {value}", self.offset - _TAGGED_INT.size)
        return value

    def _tagged(self, layout: struct.Struct) -> Any:
        width, value = self.unpack(layout)
        if width != 4:
            raise self.corrupt("expected a four-byte number", self.offset - layout.size)
        return value

    def _advance(self, size: int) -> int:
        """Step over `size` bytes, and return where they start in the buffer."""
        if size < 0:
            raise self.corrupt(f"a size is {size}")
        if self._cursor + size > len(self._buffer) and not self._fill(size):
            raise self._truncated(size)
        self._cursor += size
        return self._cursor - size

    def _fill(self, size: int) -> bool:
        """Try to have `size` bytes buffered after the cursor."""
        missing = size - (len(self._buffer) - self._cursor)
        if missing > 0 and self._stream is not None:
            if size > self._size_limit:
                raise self.corrupt(f"an item claims to be {size} bytes long")
            # read1 returns what a pipe holds now, where read would wait for the read-ahead too.
            read = getattr(self._stream, "read1", self._stream.read)
            pieces = [self._buffer[self._cursor :]]
            while missing > 0 and (piece := read(min(missing + _READ_AHEAD, _LARGEST_READ))):
                pieces.append(piece)
                missing -= len(piece)
            self._buffer_offset += self._cursor
            self._buffer, self._cursor = b"".join(pieces), 0
        return missing <= 0

    def _truncated(self, size: int) -> InputError:
        left = len(self._buffer) - self._cursor
        return self.error(
            f"needed {size} more bytes, found {left}; the file is truncated or corrupt: "
            "write it again, and check that its writer finished and the disk is not full"
        )
