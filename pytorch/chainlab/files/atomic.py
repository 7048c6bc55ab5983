"""Files that appear whole or not at all, whatever kills the writer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL_SUFFIX = ".partial"
_NAME_SHOWN = 40  # a name may have 255 bytes, the partial file's too


@contextmanager
def atomic_writer(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces `path` once the block has ended without an error.

    A `durable` file is whole after a power cut too, at the cost of waiting for the disk.
    """
    partial = path.with_name(f".{path.name[:_NAME_SHOWN]}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str, *, durable: bool = True) -> None:
    """Replace `path` with `text` in UTF-8."""
    with atomic_writer(path, durable=durable) as stream:
        stream.write(text.encode("utf-8", "surrogateescape"))
