"""Gives an experiment the result of a step that another has run from the same start.

Binary files are hard-linked, so they take no more space, and either side can redo the step or be
deleted without harm to the other, as it could not with symbolic links. Text is copied, since people
edit it in place.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from chainlab.files.experiments import Experiment, named_experiments
from chainlab.files.folders import STATE_DIR
from chainlab.jobs.host import process_space, start_tick
from chainlab.recipe import dry_run
from chainlab.recipe.clearing import clear_result, list_files
from chainlab.recipe.record import Record
from chainlab.recipe.relocation import redirect
from chainlab.recipe.step import Step
from chainlab.recipe.verdict import changed_end, changed_setting, changed_start

_LARGEST_COPY = 2**24
_POLL_SECONDS = 0.1


def counterparts(step: Step) -> list[Step]:
    """This step in each of the other experiments; first, in the one with no name."""
    if step.experiment.unnamed_path(step.directory).parts[:1] not in (("data",), ("exp",)):
        return []
    everyone = [Experiment(), *named_experiments(Path())]
    return [step.in_experiment(each) for each in everyone if each.name != step.experiment.name]


def is_equivalent(step: Step, theirs: Record, wanted: Record) -> bool:
    return not (
        changed_start(step, theirs, wanted)
        or changed_end(step, theirs, wanted)
        or changed_setting(step, theirs.conditions, wanted.conditions)
    )


def take(step: Step, other: Step) -> None:
    """Replace the step's result with `other`'s. If that was adopted, so is this."""
    theirs, files = Record.read(other.record_path), other.owned()
    if dry_run.is_on():  # all that is here is a link
        for path in step.owned():
            path.unlink()
    else:
        clear_result(step, Record.read(step.record_path))
    Record(state="started", files={}).write(step.record_path)  # so that a half is cleared
    for source in files:
        target = step.directory / source.relative_to(other.directory)
        target.parent.mkdir(parents=True, exist_ok=True)
        _duplicate(source, target)
    if theirs is None:
        step.record_path.unlink()
        return
    # What a step wrote has a twin here. A corpus that the user keeps under data/ has none.
    home, here = step.experiment.home, Path.cwd()
    records = [*home.glob("data/*/.*.json"), *home.glob("data/local/*/.*.json")]
    for folder in {record.parent.relative_to(home) for record in records}:
        redirect(step.owned(), here / other.experiment.home / folder, here / home / folder)
    replace(theirs, files=list_files(step)).write(step.record_path)


def identify(pid: int) -> str:
    return f"{pid} {start_tick(pid)} {process_space()}"


def is_running(record: Record) -> bool:
    """One on another host is not seen, so we do not wait for it."""
    pid = record.process.partition(" ")[0]
    return record.state == "started" and pid.isdecimal() and record.process == identify(int(pid))


def wait_for(other: Step) -> None:
    while (record := Record.read(other.record_path)) and is_running(record):
        time.sleep(_POLL_SECONDS)


@contextmanager
def taking_turns(work_dir: Path) -> Iterator[None]:
    """For the moments in which one experiment reads, or writes, what others use."""
    from chainlab.jobs.lock import DirectoryLock, LockHeldError  # most steps have no company

    with ExitStack() as stack:
        while not dry_run.is_on():
            with suppress(LockHeldError):
                stack.enter_context(DirectoryLock(work_dir / STATE_DIR, "sharing"))
                break
            time.sleep(_POLL_SECONDS)
        yield


def _duplicate(source: Path, target: Path) -> None:
    if dry_run.is_on() or source.is_symlink():
        target.symlink_to(source.resolve())
        return
    with source.open("rb") as file:
        is_binary = b"\0" in file.read(4096)
    if is_binary or source.stat().st_size > _LARGEST_COPY:
        with suppress(OSError):  # another disk, or one without hard links
            target.hardlink_to(source)
            return
    shutil.copy(source, target)
