"""Reads pieces of many files, without opening one for each piece."""

import os
import weakref
from collections import OrderedDict
from pathlib import Path

from chainlab.kaldi.archive import open_input

# Enough for a window of a plan, and well within the 1,024 that a process may usually hold open.
_MAX_OPEN = 256


class OpenFiles:
    """Keeps the latest files open. Forks may share it, since no read moves a file's position."""

    def __init__(self) -> None:
        self._descriptors: OrderedDict[Path, int] = OrderedDict()
        weakref.finalize(self, _close_all, self._descriptors)

    def read(self, path: Path, offset: int, size: int) -> bytes:
        """Fewer bytes at the end of the file."""
        if path not in self._descriptors:
            if len(self._descriptors) == _MAX_OPEN:
                os.close(self._descriptors.popitem(last=False)[1])
            with open_input(path, buffering=0) as stream:
                self._descriptors[path] = os.dup(stream.fileno())
        self._descriptors.move_to_end(path)
        return os.pread(self._descriptors[path], size, offset)


def _close_all(descriptors: dict[Path, int]) -> None:
    for descriptor in descriptors.values():
        os.close(descriptor)
