"""A file in which the trainer says how far it is, for a screen that may be on another host."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from chainlab.files.atomic import write_text

_NAME = ".progress.json"


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    label: str


def write_progress(directory: Path, progress: Progress) -> None:
    write_text(directory / _NAME, json.dumps(asdict(progress)))


def read_progress(directory: Path) -> Progress | None:
    try:
        return Progress(**json.loads((directory / _NAME).read_bytes()))
    except (OSError, ValueError):
        return None


def clear_progress(directory: Path) -> None:
    (directory / _NAME).unlink(missing_ok=True)
