"""A long table of numbers in a temporary file, so that it takes no memory."""

import os
import tempfile

import numpy as np
from numpy.typing import NDArray

_TYPE = np.dtype(np.float16)


class Spool:
    """Rows are appended, and then read from any thread. They keep three digits."""

    def __init__(self, columns: int) -> None:
        self._columns, self._rows = columns, 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it

    def __len__(self) -> int:
        return self._rows

    def append(self, rows: NDArray[np.floating]) -> None:
        self._file.write(rows.astype(_TYPE).tobytes())
        self._file.flush()
        self._rows += len(rows)

    def read(self, start: int, end: int) -> NDArray[np.float32]:
        width = self._columns * _TYPE.itemsize
        content = os.pread(self._file.fileno(), (end - start) * width, start * width)
        return np.frombuffer(content, _TYPE).reshape(-1, self._columns).astype(np.float32)

    def close(self) -> None:
        self._file.close()
