"""A step's declaration, and its files.

A step keeps a hidden record in its directory: the settings and input digests that it started
from, and whether it finished.
"""

import argparse
import json
import shutil
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.files.atomic import write_text
from chainlab.recipe.digests import digest

RECORD_VERSION = 1

_FLAGS = {
    "settings": "KEY=VALUE: the step is redone if one changes",
    "at-least": "KEY=NUMBER: redone if one grows",
    "resumes": "KEY=NUMBER: the step can go on from its own output, and does if one grows",
    "revises": "KEY=VALUE: the step goes on from its own output if one changes",
    "needs": "inputs",
    "uses": "inputs that may be absent",
    "makes": "the files in DIR that show that the result is there",
    "owns": "patterns for all that the step writes in DIR; by default, everything",
    "keeps": "patterns for files that are too dear to delete: the old result is moved aside",
    "with": "files in DIR that a result which is moved aside takes a copy of",
}


@dataclass(frozen=True)
class Record:
    settings: dict[str, str] = field(default_factory=dict)
    minimums: dict[str, float] = field(default_factory=dict)
    goals: dict[str, str] = field(default_factory=dict)
    revisions: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str | None] = field(default_factory=dict)
    state: str = "clearing"
    """Then "started", then "done"."""
    version: int = RECORD_VERSION


class Step:
    """What a step declares with `begin` in its script."""

    def __init__(self, arguments: tuple[str, ...]) -> None:
        parser = argparse.ArgumentParser("begin")
        parser.add_argument("name")
        parser.add_argument("directory", type=Path)
        for flag, meaning in _FLAGS.items():
            parser.add_argument(
                f"--{flag}", dest=flag, nargs="*", action="extend", default=[], help=meaning
            )
        self._flags = vars(parser.parse_args(arguments))
        self.name: str = self._flags["name"]
        self.directory: Path = self._flags["directory"]
        self.needs = [Path(path) for path in self._flags["needs"]]
        self.inputs = self.needs + [Path(path) for path in self._flags["uses"] if path]
        self.makes = [self.directory / name for name in self._flags["makes"]]
        self._owns: list[str] = self._flags["owns"] or ["*"]
        self._record_path = self.directory / f".{self.name}.json"

    def __str__(self) -> str:
        return f"{self.name} {self.directory}"

    def wanted(self) -> Record:
        minimums = {key: float(value) for key, value in self._pairs("at-least").items()}
        inputs = {_portable(str(path)): digest(path) for path in self.inputs}
        settings, goals, revisions = map(self._pairs, ("settings", "resumes", "revises"))
        return Record(settings, minimums, goals, revisions, inputs, "started")

    def recorded(self) -> Record | None:
        if not self._record_path.exists():
            return None
        try:
            stored = json.loads(self._record_path.read_bytes())
            if stored["version"] > RECORD_VERSION:
                raise ChainlabError(f"{self.directory} was written by a newer chainlab; upgrade")
            return Record(**stored)
        except (ValueError, KeyError, TypeError):
            return Record()  # ours, but of unknown state

    def record(self, record: Record) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        write_text(self._record_path, json.dumps(asdict(record), indent=1, sort_keys=True))

    def owned(self) -> list[Path]:
        paths = {path for pattern in self._owns for path in self.directory.glob(pattern)}
        return sorted(paths - {self._record_path})

    def planned(self) -> list[Path]:
        """What later steps should expect to change."""
        if self._owns == ["*"]:
            return [self.directory]
        return self.makes + [self.directory / name for name in self._owns]

    def make_way(self) -> None:
        """Remove the old result, or move it aside if it holds a trained model."""
        doomed = {path.resolve() for path in self.owned()}
        for path in self.inputs:
            if not doomed.isdisjoint({path.resolve(), *path.resolve().parents}):
                raise ChainlabError(f"{self} would replace {path}, its input; name a copy of it")
        self.record(Record())
        if any(any(self.directory.glob(pattern)) for pattern in self._flags["keeps"]):
            self._move_aside()
        for path in self.owned():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()

    def _move_aside(self) -> None:
        names = (Path(f"{self.directory}.old.{number}") for number in count(1))
        aside = next(name for name in names if not name.exists())
        aside.mkdir()
        for name in self._flags["with"]:
            if (self.directory / name).exists():
                shutil.copy(self.directory / name, aside)
        # The dear files go last: if we are killed, they bring the next attempt here again.
        for path in sorted(self.owned(), key=lambda p: any(map(p.match, self._flags["keeps"]))):
            target = aside / path.relative_to(self.directory)
            target.parent.mkdir(exist_ok=True)
            shutil.move(path, target)
        print(f"moved the previous model to {aside}")

    def _pairs(self, flag: str) -> dict[str, str]:
        pairs = (pair.split("=", 1) for pair in self._flags[flag])
        return {key: _portable(value) for key, value in pairs}


def _portable(path: str) -> str:
    """A file inside the work directory is the same file after a move."""
    return path.removeprefix(f"{Path.cwd()}/")
