"""Moves a finished file or folder to a place that may hold other files."""

from collections.abc import Iterator
from pathlib import Path

from chainlab.errors import InputError


def move_into(source: Path, target: Path, last: str | None = None) -> None:
    """Files of the same names are replaced, and all others are kept. If that cannot be done for
    every file, nothing is moved. The file named `last` arrives after all others.
    """
    for old, new in sorted(_moves(source, target), key=lambda move: move[0].name == last):
        old.replace(new)


def check_move(source: Path, target: Path) -> None:
    """Raise if `move_into` would refuse."""
    list(_moves(source, target))


def _moves(source: Path, target: Path) -> Iterator[tuple[Path, Path]]:
    if source.is_dir() and target.is_symlink():  # what it leads to may be another model's
        raise InputError(target, "is a link, where a folder is to go; move it away")
    if target.exists() and source.is_dir() != target.is_dir():
        kind = "folder" if source.is_dir() else "file"
        raise InputError(target, f"is in the place of a {kind} of that name; move it away")
    if target.is_dir():
        for child in source.iterdir():
            yield from _moves(child, target / child.name)
    else:
        yield source, target
