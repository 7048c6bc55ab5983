"""What the commands that work through many recordings share: their files, and their failures."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.atomic import write_text


def check_targets(paths: Iterable[Path], force: bool) -> None:
    """Before any work is done. A file of that name may be the user's own transcript."""
    for path in paths:
        if path.exists() and not force:
            raise InputError(path, "exists; give --force to replace it, or choose another place")
        folder = next(filter(Path.exists, path.absolute().parents))
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(folder, "is no folder that you may write in; choose another place")


def write_result(path: Path, text: str) -> None:
    """Through a link, and into a device such as /dev/stdout."""
    if path.exists() and not path.is_file():
        path.write_text(text, "utf-8")
    else:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        write_text(path.resolve(), text)


class Failures:
    """One bad recording does not stop the others."""

    def __init__(self, command: str, total: int) -> None:
        self._command, self._total, self._count = command, total, 0

    def report(self, name: str, error: Exception) -> None:
        self._count += 1
        print(f"{self._command}: error: {name}: {error}", file=sys.stderr)

    def exit_status(self) -> int:
        if self._count and self._total > 1:
            print(f"{self._command}: {self._count} of {self._total} failed", file=sys.stderr)
        return 1 if self._count else 0
