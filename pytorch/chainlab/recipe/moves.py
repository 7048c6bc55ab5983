"""Recognises a step's inputs in new places, so that moving a file or a folder redoes nothing."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

from chainlab.recipe.record import Record
from chainlab.recipe.step import Step


def after_moves(step: Step, was: Record, now: Record) -> Record:
    """`was`, with the new paths of the inputs that have only moved, in its settings too."""
    gone, come = _only_in(was.inputs, now.inputs), _only_in(now.inputs, was.inputs)
    if not gone or [digest for digest, _ in gone] != [digest for digest, _ in come]:
        return was
    moves = {old: new for (_, old), (_, new) in zip(gone, come, strict=True)}
    if any(map(step.writes_down, moves.values())):
        return was
    renamed = {key: _renamed(value, moves) for key, value in was.settings.items()}
    return replace(
        was,
        settings=was.settings | dict(renamed.items() & now.settings.items()),
        inputs={moves.get(path, path): digest for path, digest in was.inputs.items()},
        audio={moves.get(path, path): digest for path, digest in was.audio.items()},
    )


def _only_in(
    inputs: Mapping[str, str | None], others: Mapping[str, object]
) -> list[tuple[str, str]]:
    """The digest and path of each input that exists and is not among `others`, by digest."""
    return sorted(
        (digest, path) for path, digest in inputs.items() if digest and path not in others
    )


def _renamed(setting: str, moves: Mapping[str, str]) -> str:
    """A setting may list several paths, or name a folder above the inputs."""
    places = dict(moves)
    for old, new in moves.items():
        above = zip(PurePath(old).parents[:-1], PurePath(new).parents[:-1], strict=False)
        places = {str(old_folder): str(new_folder) for old_folder, new_folder in above} | places
    longest_first = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    return re.sub(rf"(?<!\S)({longest_first})(?![^ :])", lambda match: places[match[0]], setting)
