"""A dry run's ledger, in which steps note what they would write, for the steps that follow."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

_LEDGER = "CHAINLAB_DRY_RUN"


def is_on() -> bool:
    return bool(os.environ.get(_LEDGER))


def work_dir() -> Path:
    """The real one, if the run takes place in a scratch copy."""
    return Path(os.environ.get("CHAINLAB_REAL_WORK_DIR") or Path.cwd())


def note(patterns: Iterable[Path]) -> None:
    with Path(os.environ[_LEDGER]).open("a") as ledger:
        print(*(str(each).replace("#", "*") for each in patterns), sep="\n", file=ledger)


def pending(inputs: Iterable[Path]) -> list[Path]:
    """Those that an earlier step would write, or write in."""
    if not is_on():
        return []
    patterns = [Path(line) for line in Path(os.environ[_LEDGER]).read_text().splitlines()]
    return [path for path in inputs if any(_overlaps(path, pattern) for pattern in patterns)]


def _overlaps(path: Path, pattern: Path) -> bool:
    return bool(path.parts) and all(map(fnmatchcase, path.parts, pattern.parts))
