"""Makes way for a step. Only files that it wrote, and that nobody has changed since, are deleted.

Other files stay where they are, unless the step would write over them. Then they are moved aside,
to DIR.old.N, as a trained model is.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.files.atomic import PARTIAL_SUFFIX
from chainlab.recipe.digests import fingerprint
from chainlab.recipe.record import Record
from chainlab.recipe.step import Step, files_under, matching


def list_files(step: Step) -> dict[str, str]:
    return {str(path.relative_to(step.directory)): fingerprint(path) for path in step.owned()}


def is_as_written(directory: Path, step: str, names: list[str]) -> bool:
    written = (Record.read(directory / f".{step}.json") or Record()).files or {}
    return all(written.get(name) == fingerprint(directory / name) for name in names)


def clear_result(step: Step, was: Record | None) -> None:
    directory, present = step.directory, list_files(step)
    # A step that was killed listed nothing, but it had cleared these names before it began.
    was_killed = was and was.state == "started" and was.files is not None and step.flags["owns"]
    written = present if was_killed else (was and was.files) or {}
    ours = [directory / name for name, now in present.items() if written.get(name) == now]
    doubtful = [directory / name for name, now in present.items() if written.get(name) != now]
    holds_model = was and any(any(directory.glob(pattern)) for pattern in step.flags["keeps"])
    carried = list(_carried(step)) if holds_model else []
    _check_inputs(step, [*ours, *doubtful, *carried])

    replace(was or Record(), state="clearing", files=written).write(step.record_path)
    if holds_model and (present or carried):
        aside = _move_aside(step, [*carried, *ours, *doubtful])
        print(f"moved the previous model to {aside}")
    else:
        if doubtful:
            _explain(doubtful, _move_aside(step, doubtful), was)
        for path in ours:
            path.unlink()
    for path in directory.glob(f".*{PARTIAL_SUFFIX}"):
        path.unlink()
    _remove_empty_folders(directory, [*ours, *doubtful, *carried])


def _carried(step: Step) -> Iterator[Path]:
    """Of a later step's directory, what its records list; all of it, if one has no list."""
    for path in matching(step.directory, step.flags["carries"]):
        if not path.is_dir():
            yield path
            continue
        lists = {each: Record.read(each) or Record() for each in path.glob(".*.json")}
        if not all(record.files for record in lists.values()):
            yield from files_under([path])
            continue
        for record_path, record in lists.items():
            yield from filter(Path.exists, (path / name for name in record.files or ()))
            yield record_path


def _check_inputs(step: Step, doomed: Iterable[Path]) -> None:
    places = {path.resolve() for path in doomed}
    top = step.directory.resolve()
    places |= {folder for path in places for folder in path.parents if folder.is_relative_to(top)}
    for path in step.inputs:
        if path.resolve() in places:
            raise ChainlabError(f"{step} would replace {path}, its input; name a copy of it")


def _move_aside(step: Step, paths: Iterable[Path]) -> Path:
    directory = step.directory
    beside = directory.resolve() if directory.is_symlink() else directory  # on the same disk
    candidates = (Path(f"{beside}.old.{number}") for number in count(1))
    aside = next(each for each in candidates if not each.exists())
    aside.mkdir()
    for name in step.flags["with"]:
        if (directory / name).exists():
            shutil.copy(directory / name, aside)
    # The dear files go last: if we are killed, they bring the next attempt here again.
    for path in sorted(paths, key=lambda path: any(map(path.match, step.flags["keeps"]))):
        target = aside / path.relative_to(directory)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
    return aside


def _explain(moved: list[Path], aside: Path, was: Record | None) -> None:
    if was and was.files is None:
        print(f"moved the previous result to {aside}, as its record does not list its files")
    else:
        others = f" and {len(moved) - 1} more" if moved[1:] else ""
        print(f"warning: moved {moved[0]}{others} to {aside}, as you added or changed it")


def _remove_empty_folders(top: Path, removed: Iterable[Path]) -> None:
    folders = {folder for path in removed for folder in path.parents if top in folder.parents}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
