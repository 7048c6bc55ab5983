"""What a work directory keeps of `--set` and `--config`, from one run to the next."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from chainlab.config.loading import config_from, flatten, read_if_there
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.files.experiments import Experiment
from chainlab.kaldi.tables import read_table
from chainlab.recipe.defaults import RECIPE_ORIGIN, Values, encoder_defaults
from chainlab.recipe.layering import layered_settings
from chainlab.recipe.work_dir import STORED_VERSION, StoredDefaults, config_to_read, recipe_config

EVERYTHING = "all"


def recall(work_dir: Path) -> StoredDefaults | None:
    """What the work directory has stored, in today's version and with today's paths."""
    if not (stored := StoredDefaults.read(work_dir)):
        return None
    if stored.version < STORED_VERSION:
        stored = _upgrade(stored, work_dir)
    settings = _moved(stored.settings, stored.location, work_dir)
    return replace(stored, settings=settings, location=str(work_dir))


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


def _upgrade(stored: StoredDefaults, work_dir: Path) -> StoredDefaults:
    """Version 1 ran any command, and kept no settings. Those of its last run take their place.

    Only those are kept that the defaults and config.yaml do not give, so that it can be edited.
    """
    source = config_to_read(work_dir, stored.recipe, has_run=True)
    own, of_recipe = read_if_there(source), read_if_there(recipe_config(stored.recipe))
    last = {each.key: each.value for each in read_if_there(work_dir / Experiment().resolved_config)}
    last = _moved(last, stored.location, work_dir)
    # A relative path in config.yaml may lead outside the work directory, and have moved with it.
    moved = {each.key for each in own if _names_nothing(last.get(each.key))}
    kept = {key: last[key] for key in last if key not in {"corpus.dir", *moved}}
    # A run in the recipe's own folder did not store the recipe's settings.
    in_place = own if source.parent == recipe_config(stored.recipe).parent else []
    defaults = stored.defaults | {each.key: each.value for each in in_place}
    stored = replace(
        stored,
        location=str(work_dir),
        defaults=defaults,
        origins={each.key: RECIPE_ORIGIN for each in of_recipe},
        with_encoder=stored.with_encoder or encoder_defaults(defaults, _training_hours(work_dir)),
        trusts_code=True,
        version=STORED_VERSION,
    )

    def config_with(settings: Values) -> Config | None:
        with suppress(ChainlabError):
            return config_from(layered_settings(replace(stored, settings=settings), own, []))
        return None

    wanted = config_with(kept)
    for key in list(kept):
        rest = {other: kept[other] for other in kept if other != key}
        if wanted and config_with(rest) == wanted:
            kept = rest
    return replace(stored, settings=kept)


def _training_hours(work_dir: Path) -> float:
    durations = work_dir / "data/train/utt2dur"
    return sum(map(float, read_table(durations).values())) / 3600 if durations.exists() else 0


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
