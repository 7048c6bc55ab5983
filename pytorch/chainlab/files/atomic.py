"""Files that appear whole or not at all, whatever kills the writer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL_SUFFIX = ".partial"
_NAME_SHOWN = 40  # a name may have 255 bytes, the partial file's too


@contextmanager
def atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces `path` once the block has ended without an error."""
    partial = path.with_name(f".{path.name[:_NAME_SHOWN]}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Replace `path` with `text` in UTF-8."""
    with atomic_writer(path) as stream:
        stream.write(text.encode("utf-8", "surrogateescape"))
