"""The files in a user's folder."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

STATE_DIR = Path(".chainlab")
"""What `chainlab run` keeps in a work directory."""


def exists(path: Path | str) -> bool:
    """Unlike `Path.exists`, this does not raise if the name is too long, or it may not look."""
    return os.path.exists(path)  # noqa: PTH110


def is_work_dir(folder: Path) -> bool:
    return exists(folder / STATE_DIR)


def visible_files(top: Path) -> Iterator[Path]:
    """In order of name, through links. What is hidden is left out, and so are work directories."""
    seen = {os.path.realpath(top)}
    for folder, folders, files in os.walk(top, onerror=_warn_if_forbidden, followlinks=True):
        entered = []
        for name in sorted(filter(_is_visible, folders)):
            real = os.path.realpath(Path(folder, name))
            if real not in seen and not is_work_dir(Path(real)):
                seen.add(real)
                entered.append(name)
        folders[:] = entered
        yield from (Path(folder, name) for name in sorted(filter(_is_visible, files)))


def _warn_if_forbidden(error: OSError) -> None:
    if isinstance(error, PermissionError):
        print(f"warning: {error.filename} may not be read, so it is left out", file=sys.stderr)


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"
