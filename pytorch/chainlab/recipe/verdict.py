"""Decides from its record whether a step must run. docs/stages.md gives the rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from chainlab.recipe.digests import audio_digest, sampled_audio_digest
from chainlab.recipe.moves import after_moves
from chainlab.recipe.record import Record
from chainlab.recipe.step import Step


@dataclass(frozen=True)
class Verdict:
    """Why a step has to run."""

    reason: str
    resume: bool = False


def judge(step: Step, was: Record | None, now: Record) -> Verdict | None:
    if was is None:
        return Verdict("it has not run yet")
    if was.state == "clearing":
        return Verdict("it did not finish")
    if change := changed_start(step, was, now):
        return Verdict(change)
    if was.state != "done":
        return Verdict("it did not finish", resume=bool(now.goals))
    expected = [*step.makes, *(step.directory / name for name in step.flags["restores"])]
    missing = next((path for path in expected if not path.exists()), None)
    return changed_end(step, was, now) or (
        Verdict(f"{missing} is missing", resume=bool(now.goals)) if missing else None
    )


def changed_start(step: Step, was: Record, now: Record) -> str | None:
    """What has changed of all that the step was started from."""
    was = after_moves(step, was, now)
    if change := changed_setting(step, was.settings, now.settings):
        return change
    for key, minimum in now.minimums.items():
        earlier = was.minimums.get(key, float(step.pairs("defaults").get(key, 0)))
        if earlier < minimum:
            return f"{key} grew from {earlier:g} to {minimum:g}"
    changed = next((path for path in step.inputs if not _is_same(step, path, was, now)), None)
    return f"{step.portable(str(changed))} changed" if changed else None


def _is_same(step: Step, path: Path, was: Record, now: Record) -> bool:
    """An input that the record does not know was absent, unless the step `adds` it."""
    name = step.portable(str(path))
    if name not in was.inputs and path in map(Path, step.flags["adds"]):
        return True
    is_same = was.inputs.get(name) == now.inputs[name]
    may_have_moved = path in map(Path, step.flags["reads-audio"])
    if not (is_same or may_have_moved):
        return False
    if name in was.sampled_audio:
        return was.sampled_audio[name] == sampled_audio_digest(path)
    audio = audio_digest(path) if name in was.audio else None
    return was.audio[name] == audio if audio else is_same


def changed_end(step: Step, was: Record, now: Record) -> Verdict | None:
    """What has changed of how far the step is to go."""
    earlier = step.pairs("defaults") | was.goals
    if moved := {key: goal for key, goal in now.goals.items() if earlier.get(key, goal) != goal}:
        grew = all(float(goal) > float(earlier[key]) for key, goal in moved.items())
        key, goal = moved.popitem()
        return Verdict(f"{key} changed from {earlier[key]} to {goal}", resume=grew)
    change = changed_setting(step, was.revisions, now.revisions)
    return Verdict(change, resume=True) if change else None


def changed_setting(step: Step, was: Mapping[str, str], now: Mapping[str, str]) -> str | None:
    """A setting that is newer than the record had its default then."""
    if now.keys() - was.keys():
        was = {**_default_settings(), **step.pairs("defaults"), **was}
    for key, value in sorted(now.items()):
        if was.get(key, "") != value:
            return f"{key} changed from {was.get(key) or 'null'} to {value or 'null'}"
    return None


@cache
def _default_settings() -> dict[str, str]:
    # Imported late, as the schema takes longer to load than all the rest of `begin` to run.
    from chainlab.config.schema import Config
    from chainlab.steps.lib.settings import as_shell_text

    return as_shell_text(Config())
