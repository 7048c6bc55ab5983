"""Decides whether a step must run. docs/stages.md gives the rules as users see them."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from chainlab.errors import ChainlabError, exit_status
from chainlab.files.folders import is_work_dir
from chainlab.recipe.events import announce
from chainlab.recipe.stages import explain_missing
from chainlab.recipe.step import Record, Step

SKIP_STATUS = 3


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


if __name__ == "__main__":
    action = {"begin": begin, "finish": finish}[sys.argv[1]]
    sys.exit(exit_status(lambda arguments: action(*arguments) or 0, sys.argv[2:]))
