"""Several flat arrays in one file, which is mapped into memory and not read.

Loading takes no time, only the pages in use take memory, and processes share them. The file is a
sequence of NumPy's `.npy` records, each padded so that the next one is aligned.
"""

import mmap
from collections.abc import Iterable
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from chainlab.errors import InputError
from chainlab.files.atomic import atomic_writer

_ALIGNMENT = 64


def write_arrays(path: Path, arrays: Iterable[NDArray[Any]]) -> None:
    """Each has one dimension. A process that has mapped the old file keeps its old content."""
    with atomic_writer(path) as stream:
        for array in arrays:
            npy.write_array(stream, array, version=(1, 0), allow_pickle=False)
            stream.write(bytes(-stream.tell() % _ALIGNMENT))


def map_arrays(path: Path) -> list[NDArray[Any]]:
    """The arrays in the order they were written, read-only. The caller checks their types."""
    arrays = []
    with path.open("rb") as stream:
        try:
            content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            while stream.tell() < len(content):
                npy.read_magic(stream)
                (count,), _, dtype = npy.read_array_header_1_0(stream)
                arrays.append(np.frombuffer(content, dtype, count, stream.tell()))
                end = stream.tell() + arrays[-1].nbytes
                stream.seek(end + -end % _ALIGNMENT)
        except (ValueError, TypeError, OverflowError, SyntaxError, TokenError):
            raise damaged(path) from None
    return arrays


def damaged(path: Path) -> InputError:
    """The error for a file whose arrays cannot be right."""
    return InputError(path, "is damaged; copy the model again, or make it again")
