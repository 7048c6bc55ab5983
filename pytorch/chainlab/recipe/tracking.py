"""Decides whether a step must run, and makes way for it.

A step keeps a hidden record in its directory: the settings and input digests that it started
from, and whether it finished. docs/stages.md gives the rules as users see them.
"""

import argparse
import json
import os
import shutil
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.formats.atomic import write_text
from chainlab.formats.folders import is_work_dir
from chainlab.recipe.digests import digest
from chainlab.recipe.events import announce
from chainlab.recipe.stages import explain_missing

RECORD_VERSION = 1
SKIP_STATUS = 3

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
            parser.add_argument(f"--{flag}", dest=flag, nargs="*", default=[], help=meaning)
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


@dataclass(frozen=True)
class Verdict:
    """Why a step has to run."""

    reason: str
    resume: bool = False


def begin(*arguments: str) -> int:
    """Return 0 if the step is to run, with its way cleared, or else SKIP_STATUS."""
    step = Step(arguments)
    recorded = None if _is_borrowed(step.directory) else step.recorded()
    if recorded is None and _adopt(step):
        print(f"{step}: adopted as it is, since it was not written here")
        return SKIP_STATUS

    # A dry run lists in this file what it would make, for the steps that follow.
    ledger = os.environ.get("CHAINLAB_DRY_RUN")
    planned = [Path(line) for line in Path(ledger).read_text().splitlines()] if ledger else []
    pending = [path for path in step.inputs if any(map(path.is_relative_to, planned))]
    if missing := [path for path in step.needs if not path.exists() and path not in pending]:
        raise ChainlabError(explain_missing(str(step), missing))

    wanted = step.wanted()
    verdict = _judge(step, recorded, wanted, pending)
    if verdict is None:
        announce("current", str(step), otherwise=f"{step}: current, so skipped")
        return SKIP_STATUS
    if ledger:
        print(f"{step}: would {'resume' if verdict.resume else 'run'}, as {verdict.reason}")
        with Path(ledger).open("a") as file:
            print(*step.planned(), sep="\n", file=file)
        return SKIP_STATUS
    if recorded:
        print(f"{step}: {'resumed' if verdict.resume else 'redone'}, as {verdict.reason}")
    if not verdict.resume:
        step.make_way()
    step.record(wanted)
    return 0


def finish(*arguments: str) -> None:
    step = Step(arguments)
    if missing := [path for path in step.makes if not path.exists()]:
        raise ChainlabError(f"{step} ended without writing {missing[0]}; see its logs")
    step.record(replace(step.recorded() or Record(), state="done"))


def _is_borrowed(directory: Path) -> bool:
    """Whether it is a link into another work directory, as against one to a larger disk."""
    real = directory.resolve()
    owner = next(filter(is_work_dir, real.parents), None)
    return real != directory.absolute() and owner not in (None, Path.cwd())


def _adopt(step: Step) -> bool:
    """Whether someone else's result is there. Part of one can be neither used nor overwritten."""
    foreign = [path for path in step.owned() if not path.name.startswith(".")]
    missing = [path for path in step.makes if not path.exists()]
    if foreign and missing:
        raise ChainlabError(
            f"{step.name} did not write {foreign[0]}, so it will not overwrite it, and cannot "
            f"adopt it without {missing[0]}. Supply that file, or move {step.directory} away."
        )
    return bool(foreign)


def _judge(step: Step, was: Record | None, now: Record, pending: list[Path]) -> Verdict | None:
    if was is None:
        return Verdict("it has not run yet")
    if os.environ.get("CHAINLAB_FORCE"):
        return Verdict("--force was given")
    if was.state == "clearing":
        return Verdict("it did not finish")
    if change := _changed_setting(was.settings, now.settings):
        return Verdict(change)
    for key, minimum in now.minimums.items():
        if was.minimums.get(key, minimum) < minimum:
            return Verdict(f"{key} grew from {was.minimums[key]:g} to {minimum:g}")
    if pending:
        return Verdict(f"{pending[0]} may change")
    if changed := _changed_input(was, now):
        return Verdict(f"{changed} changed")
    if was.state != "done":
        return Verdict("it did not finish", resume=bool(now.goals))
    if missing := [path for path in step.makes if not path.exists()]:
        return Verdict(f"{missing[0]} is missing", resume=bool(now.goals))
    moved = {key: goal for key, goal in now.goals.items() if was.goals.get(key, goal) != goal}
    if moved:
        grew = all(float(goal) > float(was.goals[key]) for key, goal in moved.items())
        key, goal = moved.popitem()
        return Verdict(f"{key} changed from {was.goals[key]} to {goal}", resume=grew)
    change = _changed_setting(was.revisions, now.revisions)
    return Verdict(change, resume=True) if change else None


def _changed_setting(was: dict[str, str], now: dict[str, str]) -> str | None:
    # Keys that only one side knows come from an upgrade, which invalidates nothing.
    for key, value in sorted(now.items()):
        if was.get(key, value) != value:
            return f"{key} changed from {was[key] or 'null'} to {value or 'null'}"
    return None


def _changed_input(was: Record, now: Record) -> str | None:
    changed = [path for path, new in now.inputs.items() if was.inputs.get(path, new) != new]
    # One input in place of another, as when the list of GMMs changes, is no mere upgrade.
    if set(was.inputs) - set(now.inputs):
        changed += [path for path in now.inputs if path not in was.inputs]
    return changed[0] if changed else None
