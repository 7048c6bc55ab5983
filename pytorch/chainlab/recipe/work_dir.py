"""A work directory's memory of its run, and the files that the driver keeps in it."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from chainlab.config.loading import flatten, load_config
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError, InputError
from chainlab.files.atomic import write_text
from chainlab.files.folders import STATE_DIR
from chainlab.recipe.environment import IS_CHECKOUT, ROOT, exports

DEFAULT_RECIPE = "prompts"
MEMORY_VERSION = 1
_TREE = "exp/chain/tree"
_GENERATED = (
    "# Written by chainlab run. `. ./path.sh` puts chainlab and Kaldi's programs on PATH.\n"
)


@dataclass(frozen=True)
class Memory:
    """What a later run takes from the first, unless its flags say otherwise."""

    recipe: str
    corpus_dir: str | None
    location: str
    defaults: dict[str, Any]
    """The defaults and the recipe's settings as they were, so that an upgrade changes no result."""
    version: int = MEMORY_VERSION

    @classmethod
    def read(cls, work_dir: Path) -> Self | None:
        path = work_dir / STATE_DIR / "run.json"
        if not path.exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > MEMORY_VERSION:
                raise InputError(path, "was written by a newer chainlab; upgrade")
            return cls(**stored)
        except (ValueError, KeyError, TypeError):
            raise InputError(path, "is damaged; delete it, and give --recipe again") from None

    def write(self, work_dir: Path) -> None:
        write_text(work_dir / STATE_DIR / "run.json", json.dumps(asdict(self), indent=1))


def recipe_names() -> list[str]:
    return sorted(path.parent.name for path in ROOT.glob("egs/*/config.yaml"))


def default_work_dir(recipe: str) -> Path:
    return ROOT / "egs" / recipe if IS_CHECKOUT else Path(recipe)


def resolve(
    work_dir: Path,
    recipe: str | None,
    corpus_dir: Path | None,
    files: Sequence[Path],
    assignments: Sequence[str],
) -> tuple[Config, Memory]:
    """The run's settings, and what the work directory is to remember of them."""
    if ":" in str(work_dir):
        raise ChainlabError(f"{work_dir} has a colon, which PATH cannot; give another --work-dir")
    earlier = Memory.read(work_dir)
    if earlier and recipe not in (None, earlier.recipe):
        raise ChainlabError(
            f"{work_dir} holds a run of the recipe {earlier.recipe}; "
            f"give {recipe} another --work-dir"
        )
    recipe = recipe or (earlier.recipe if earlier else DEFAULT_RECIPE)
    if recipe not in recipe_names():
        raise ChainlabError(f"there is no recipe {recipe!r}; there are {', '.join(recipe_names())}")
    shipped, own = ROOT / "egs" / recipe / "config.yaml", work_dir / "config.yaml"

    def first_defaults(sizes: dict[str, Any]) -> dict[str, Any]:
        return flatten(load_config([] if shipped == own else [shipped], defaults=sizes))

    defaults = flatten(Config()) | earlier.defaults if earlier else first_defaults({})

    def load() -> Config:
        return load_config(
            [own, *files] if own.exists() else files,
            [*assignments, *([f"corpus.dir={corpus_dir}"] if corpus_dir else [])],
            defaults | {"corpus.dir": earlier and earlier.corpus_dir},
        )

    config = load()
    corpus = str(config.corpus.dir) if config.corpus.dir else None
    # Until there is a tree the user may still be mending the corpus, so its sizes may change.
    is_settled = earlier and earlier.corpus_dir == corpus and (work_dir / _TREE).exists()
    is_sized = config.corpus.name == "custom" and not is_settled
    if is_sized and corpus and Path(corpus).is_dir():
        if sizes := config.task_definition.suggest_settings(Path(corpus)):
            defaults = first_defaults(sizes)
        config = load()
    if not (ROOT / "local" / f"{config.corpus.name}_data.sh").exists():
        name = config.corpus.name
        raise ChainlabError(f"corpus.name is {name}, but there is no local/{name}_data.sh")
    return config, Memory(recipe, corpus, str(work_dir), defaults)


def furnish(work_dir: Path, memory: Memory) -> None:
    """Bring the driver's files up to date. A path.sh of the user's own is left alone."""
    if (earlier := Memory.read(work_dir)) and earlier.location != memory.location:
        _relocate(work_dir, earlier.location)
    memory.write(work_dir)
    path_sh = work_dir / "path.sh"
    if not path_sh.exists() or path_sh.read_text(errors="replace").startswith(_GENERATED):
        write_text(path_sh, _GENERATED + exports(work_dir / STATE_DIR / "bin"))
    to_edit = [] if earlier else [ROOT / "egs" / memory.recipe / "config.yaml"]
    for original in to_edit + ([] if IS_CHECKOUT else [ROOT / "cmd.sh"]):
        if not (work_dir / original.name).exists():
            shutil.copyfile(original, work_dir / original.name)


def _relocate(work_dir: Path, old_location: str) -> None:
    """Point the scp files of a work directory that was moved or copied at its own archives."""
    for pattern in ("data/*/*.scp", "data/local/corpus/*/wav.scp", "exp/*/split/*/*.scp"):
        for script in work_dir.glob(pattern):
            text = script.read_text("utf-8", "surrogateescape")
            if (moved := text.replace(f" {old_location}/data/", f" {work_dir}/data/")) != text:
                write_text(script, moved)
