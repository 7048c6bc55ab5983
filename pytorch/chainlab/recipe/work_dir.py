"""A work directory's memory of its run, and the files that the driver keeps in it."""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.files.experiments import named_experiments
from chainlab.files.folders import STATE_DIR
from chainlab.recipe.environment import IS_CHECKOUT, ROOT, exports
from chainlab.recipe.relocation import relocate

DEFAULT_RECIPE = "prompts"
MEMORY_VERSION = 2
_GENERATED = (
    "# Written by chainlab run. `. ./path.sh` puts chainlab and Kaldi's programs on PATH.\n"
)


@dataclass(frozen=True)
class Memory:
    """What a later run takes from earlier ones, unless its flags say otherwise."""

    recipe: str
    corpus_dir: str | None
    location: str
    defaults: dict[str, Any]
    """The defaults and the recipe's settings as they were, so that an upgrade changes no result."""
    encoder_defaults: dict[str, Any] = field(default_factory=dict)
    """Those that take their place in a run with `model.encoder`."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What `--set` and `--config` gave the run with no name."""
    trusts_code: bool = False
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


def update_files(work_dir: Path, memory: Memory) -> None:
    """Bring the driver's files up to date. A path.sh of the user's own is left alone."""
    if earlier := Memory.read(work_dir):
        relocate(work_dir, earlier.location)
    for experiment in named_experiments(work_dir):
        if experiment.location != str(work_dir / experiment.home):
            relocate(work_dir / experiment.home, experiment.location)
            experiment.write(work_dir)
    memory.write(work_dir)
    path_sh = work_dir / "path.sh"
    if not path_sh.exists() or path_sh.read_text(errors="replace").startswith(_GENERATED):
        write_text(path_sh, _GENERATED + exports(work_dir / STATE_DIR / "bin"))
    to_edit = [] if earlier else [ROOT / "egs" / memory.recipe / "config.yaml"]
    for original in to_edit + ([] if IS_CHECKOUT else [ROOT / "cmd.sh"]):
        if not (work_dir / original.name).exists():
            shutil.copyfile(original, work_dir / original.name)
