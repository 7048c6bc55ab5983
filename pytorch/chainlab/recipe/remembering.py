"""What a work directory keeps of `--set` and `--config`, from one run to the next."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from chainlab.config.loading import flatten
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.files.experiments import Experiment
from chainlab.recipe.environment import ROOT
from chainlab.recipe.former_settings import with_former_settings
from chainlab.recipe.layering import Layers, Values, read_if_there
from chainlab.recipe.work_dir import MEMORY_VERSION, Memory

EVERYTHING = "all"


def recall(work_dir: Path) -> Memory | None:
    """The work directory's memory, in today's version, and with the paths that hold today."""
    if not (stored := Memory.read(work_dir)):
        return None
    memory = with_former_settings(stored)
    if memory.version < MEMORY_VERSION:
        memory = _upgrade(memory, work_dir)
    settings = _moved(memory.settings, memory.location, work_dir)
    return replace(memory, settings=settings, location=str(work_dir))


def without(settings: Values, names: Sequence[str]) -> Values:
    """What is left after `--forget`. Each name is a key, a section or `all`."""
    prefixes = ["" if name == EVERYTHING else f"{name.replace('-', '_')}." for name in names]
    known = flatten(Config()).keys() - {"corpus.dir"}
    for name, prefix in zip(names, prefixes, strict=True):
        if not any(f"{key}.".startswith(prefix) for key in known):
            choices = ", ".join([*settings, EVERYTHING])
            raise ChainlabError(f"--forget {name}: no such setting is remembered; give {choices}")
    return {key: settings[key] for key in settings if not f"{key}.".startswith(tuple(prefixes))}


def worth_remembering(given: Values) -> Values:
    """A mistyped path would stop every later run. The corpus is remembered by itself."""
    return {k: v for k, v in given.items() if k != "corpus.dir" and not _names_nothing(v)}


def _upgrade(memory: Memory, work_dir: Path) -> Memory:
    """Version 1 ran any command, and kept no settings. Those of its last run take their place.

    Only those are kept that the defaults and config.yaml do not give, so that it can be edited.
    """
    shipped = read_if_there(ROOT / "egs" / memory.recipe / "config.yaml")
    own = read_if_there(work_dir / "config.yaml")
    last = {each.key: each.value for each in read_if_there(work_dir / Experiment().resolved_config)}
    last = _moved(last, memory.location, work_dir)
    # A relative path in config.yaml may lead outside the work directory, and have moved with it.
    moved = {each.key for each in own if _names_nothing(last.get(each.key))}
    kept = {key: last[key] for key in last if key not in {"corpus.dir", *moved}}
    defaults = flatten(Config()) | memory.defaults

    def config_with(settings: Values) -> Config | None:
        with suppress(ChainlabError):
            return Layers(shipped, own, settings, [], memory).load(defaults)
        return None

    wanted = config_with(kept)
    for key in list(kept):
        rest = {other: kept[other] for other in kept if other != key}
        if wanted and config_with(rest) == wanted:
            kept = rest
    upgraded = replace(memory, settings=kept, location=str(work_dir), trusts_code=True)
    return replace(upgraded, version=MEMORY_VERSION)


def _moved(settings: Values, old_location: str, work_dir: Path) -> Values:
    """Paths inside a work directory move with it."""

    def move(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(move, value))
        is_inside = isinstance(value, str) and value.startswith(f"{old_location}/")
        return f"{work_dir}{value.removeprefix(old_location)}" if is_inside else value

    return {key: move(value) for key, value in settings.items()}


def _names_nothing(value: Any) -> bool:
    """Whether it is a path, a `FILE.py:CLASS` or a list of paths, with one that is not there."""
    if isinstance(value, list):
        return any(map(_names_nothing, value))
    if not (isinstance(value, str) and value.startswith("/")):
        return False
    file = value.rpartition(":")[0]
    return not Path(file if file.endswith(".py") else value).exists()
