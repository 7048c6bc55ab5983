"""The start and the end of a step: what `begin` and `finish` in steps/lib/step.sh call."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from chainlab.audio.commands import check_audio_script
from chainlab.errors import ChainlabError
from chainlab.files.disk import check_room
from chainlab.files.folders import is_work_dir
from chainlab.files.hashes import save_hashes
from chainlab.kaldi.commands import check_script
from chainlab.recipe import dry_run, sharing
from chainlab.recipe.clearing import clear_result, list_files
from chainlab.recipe.digests import digest, fingerprint, missing_audio
from chainlab.recipe.moves import after_moves
from chainlab.recipe.record import Record
from chainlab.recipe.step import Step
from chainlab.recipe.verdict import Verdict, changed_setting, judge
from chainlab.steps.lib.events import announce

SKIP_STATUS = 3
_MAX_NAMED = 4


def begin(step: Step) -> int:
    """Return 0 if the step is to run, with its way cleared, or else SKIP_STATUS."""
    was = _record_of(step)
    if was is None and _is_foreign(step):
        print(f"{step}: adopted as it is, since it was not written here")
        return SKIP_STATUS
    if os.environ.get("CHAINLAB_EARLIER_STAGE"):
        return _fill_in(step, was)

    pending = dry_run.pending(step.inputs)
    if missing := [path for path in step.needs if not path.exists() and path not in pending]:
        announce("missing", str(step))
        names = ", ".join(map(str, missing[:_MAX_NAMED]))
        raise ChainlabError(
            f"{step} cannot run. Missing: {names}. Check the path, or run the stage that makes it."
        )
    wanted = step.wanted()
    is_forced = bool(was and os.environ.get("CHAINLAB_FORCE"))
    verdict = Verdict("--force was given") if is_forced else judge(step, was, wanted)
    if pending and (verdict is None or verdict.resume):
        verdict = Verdict(f"{pending[0]} may change")
    if verdict is None:
        assert was
        _refresh(step, was, wanted)
        announce("current", str(step), otherwise=f"{step}: current, so skipped")
        return SKIP_STATUS
    _check_commands(path for path in step.inputs if path.is_file() and path not in pending)
    _check_audio(step, [path for path in step.audio_lists if path not in pending])
    # A training that can go on does so: sharing would set its own model aside.
    goes_alone = pending or verdict.resume or os.environ.get("CHAINLAB_FORCE")
    others = [] if goes_alone else sharing.counterparts(step)
    return _share_or_start(step, was, wanted, verdict, others)


def finish(step: Step) -> int:
    if missing := [path for path in step.makes if not path.exists()]:
        raise ChainlabError(f"{step} ended without writing {missing[0]}; see its logs")
    started = Record.read(step.record_path) or Record()
    replace(started, state="done", process="", files=list_files(step)).write(step.record_path)
    return 0


def check_disk(step: Step) -> int:
    """After a failure."""
    check_room(step.directory)
    return 0


def _share_or_start(
    step: Step, was: Record | None, wanted: Record, verdict: Verdict, others: list[Step]
) -> int:
    audio = {} if dry_run.is_on() else step.audio_digests()
    while True:
        with sharing.taking_turns(Path()) if others else nullcontext():
            if ready := _shareable(step, wanted, others):
                _share(step, ready)
                return SKIP_STATUS
            if dry_run.is_on():
                _plan(step, f"would {'resume' if verdict.resume else 'run'}, as {verdict.reason}")
                return SKIP_STATUS
            if not (busy := _under_way(step, wanted, others)):
                if was:
                    print(
                        f"{step}: {'resumed' if verdict.resume else 'redone'}, as {verdict.reason}"
                    )
                if not verdict.resume:
                    clear_result(step, was)
                process = sharing.identify(int(os.environ.get("CHAINLAB_STEP_PID", os.getpid())))
                started = replace(wanted, state="started", process=process, audio=audio, files={})
                started.write(step.record_path)
                return 0
        announce("waiting", f"waiting for {busy.directory}", f"{step}: waiting for {busy}")
        sharing.wait_for(busy)


def _fill_in(step: Step, was: Record | None) -> int:
    """Before `--stage`, an experiment runs nothing, but takes what it lacks from the others."""
    wanted, others = step.wanted(), sharing.counterparts(step)
    with sharing.taking_turns(Path()):
        if was and not judge(step, was, wanted):
            announce("current", str(step), otherwise=f"{step}: current, so skipped")
        elif ready := _shareable(step, wanted, others):
            _share(step, ready)
        elif not was and (other := next(filter(_is_done, others), None)):
            _share(step, other)
        now = _record_of(step)
    now = now and after_moves(step, now, wanted)
    if now and (change := changed_setting(step, now.settings, wanted.settings)):
        print(f"warning: {step} is used as it is, though {change}; an earlier --stage redoes it")
    return SKIP_STATUS


def _shareable(step: Step, wanted: Record, others: list[Step]) -> Step | None:
    for other in others:
        theirs = _record_of(other)
        if theirs is None and _is_adoptable(other, wanted):
            return other
        if theirs and _is_done(other) and sharing.is_equivalent(step, theirs, wanted):
            return other
    return None


def _is_adoptable(other: Step, wanted: Record) -> bool:
    """What the user put in the run with no name holds for all, if the inputs that it has agree.

    A trained network does not, as nothing says with which settings it was trained.
    """
    is_there = not other.experiment.name and all(path.exists() for path in other.makes)
    agree = (digest(Path(path)) in (None, ours) for path, ours in wanted.inputs.items())
    return is_there and not wanted.goals and all(agree)


def _under_way(step: Step, wanted: Record, others: list[Step]) -> Step | None:
    for other in others:
        theirs = _record_of(other)
        if theirs and sharing.is_running(theirs) and sharing.is_equivalent(step, theirs, wanted):
            return other
    return None


def _share(step: Step, other: Step) -> None:
    # The dry run of a named experiment works on a scratch copy, and so may share in earnest.
    if dry_run.is_on() and not step.experiment.name:
        _plan(step, f"would be shared with {other.directory}")
    else:
        sharing.take(step, other)
        name = other.experiment.name or "the run with no name"
        announce("shared", name, otherwise=f"{step}: shared with {other.directory}")


def _plan(step: Step, outcome: str) -> None:
    announce("planned", f"{step}: {outcome}", otherwise=f"{step}: {outcome}")
    dry_run.note(step.directory / pattern for pattern in step.patterns)


def _is_done(step: Step) -> bool:
    record = _record_of(step)
    return bool(record and record.state == "done") and all(path.exists() for path in step.makes)


def _record_of(step: Step) -> Record | None:
    """None also for a link into another work directory, as against one to a larger disk."""
    real = step.directory.resolve()
    owner = next(filter(is_work_dir, real.parents), None)
    here = dry_run.work_dir()
    is_borrowed = real != step.directory.absolute() and owner not in (None, here)
    return None if is_borrowed else Record.read(step.record_path)


def _is_foreign(step: Step) -> bool:
    """Whether someone else's result is there. Part of one can be neither used nor overwritten."""
    foreign = [path for path in step.owned() if not path.name.startswith(".")]
    missing = [path for path in step.makes if not path.exists()]
    if foreign and missing:
        raise ChainlabError(
            f"{step.name} did not write {foreign[0]}, so it will not overwrite it, and cannot "
            f"adopt it without {missing[0]}. Supply that file, or move {step.directory} away."
        )
    return bool(foreign)


def _check_commands(inputs: Iterable[Path]) -> None:
    """A data directory that the user put here has not been through stage 0."""
    for path in inputs:
        if path.suffix == ".scp":
            (check_audio_script if path.name == "wav.scp" else check_script)(path)


def _check_audio(step: Step, scripts: Sequence[Path]) -> None:
    for script in scripts:
        if missing := missing_audio(script):
            raise ChainlabError(
                f"{step} cannot run: {len(missing)} recording(s) of {script} are missing, such as "
                f"{missing[0]}. Connect the corpus. If it has moved or changed, start from "
                "--stage 0, with --corpus-dir."
            )


def _refresh(step: Step, was: Record, wanted: Record) -> None:
    """Keep a current step's record, and its copy of wav.scp, up to date with where things are."""
    if dry_run.is_on():
        return
    files, copy = was.files and dict(was.files), step.directory / "wav.scp"
    scripts = step.flags["reads-audio"]
    if scripts and was.inputs != wanted.inputs and copy in step.owned():
        shutil.copyfile(scripts[0], copy)
        files = files and files | {copy.name: fingerprint(copy)}
    audio = after_moves(step, was, wanted).audio | step.audio_digests()
    places = replace(
        was, settings=was.settings | wanted.settings, inputs=wanted.inputs, files=files
    )
    if (now := replace(places, audio=audio, sampled_audio={})) != was:
        now.write(step.record_path)


def track(*words: str) -> None:
    """What a step calls: `begin`, `finish` or `check-disk`, and then its declaration."""
    action = {"begin": begin, "finish": finish, "check-disk": check_disk}[words[0]]
    try:
        sys.exit(action(Step.parse(words[1:])))
    finally:
        if not dry_run.is_on():
            save_hashes()
