"""What a work directory stores of its first run and its last, and the driver's files in it."""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from chainlab.config.tasks import TASK_RULES
from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.files.experiments import named_experiments
from chainlab.files.folders import STATE_DIR
from chainlab.files.yaml_files import read_yaml_text
from chainlab.recipe.defaults import Values
from chainlab.recipe.environment import IS_CHECKOUT, ROOT, exports
from chainlab.recipe.relocation import relocate

DEFAULT_RECIPE = "prompts"
STORED_VERSION = 2
_GENERATED = (
    "# Written by chainlab run. `. ./path.sh` puts chainlab and Kaldi's programs on PATH.\n"
)


@dataclass(frozen=True)
class StoredDefaults:
    """What a later run takes from earlier ones, unless its flags say otherwise."""

    recipe: str
    corpus_dir: str | None
    location: str
    defaults: Values
    """As they were at the first run, so that an upgrade changes no result."""
    origins: dict[str, str] = field(default_factory=dict)
    with_encoder: dict[str, Values] = field(default_factory=dict)
    """These three are the fields of `Defaults`."""
    settings: Values = field(default_factory=dict)
    """What `--set` and `--config` gave the run with no name."""
    trusts_code: bool = False
    recipe_hash: str | None = None
    """Of the recipe's config.yaml at the last run."""
    version: int = STORED_VERSION

    @classmethod
    def read(cls, work_dir: Path) -> Self | None:
        path = work_dir / STATE_DIR / "run.json"
        if not path.exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > STORED_VERSION:
                raise InputError(path, "was written by a newer chainlab; upgrade")
            if of_one_task := stored.pop("encoder_defaults", None):  # as in version 1
                stored["with_encoder"] = dict.fromkeys(TASK_RULES, of_one_task)
            return cls(**stored)
        except (ValueError, KeyError, TypeError):
            raise InputError(path, "is damaged; delete it, and give --recipe again") from None

    def write(self, work_dir: Path) -> None:
        write_text(work_dir / STATE_DIR / "run.json", json.dumps(asdict(self), indent=1))


def recipe_names() -> list[str]:
    return sorted(path.parent.name for path in ROOT.glob("egs/*/config.yaml"))


def default_work_dir(recipe: str) -> Path:
    return ROOT / "egs" / recipe if IS_CHECKOUT else Path(recipe)


def recipe_config(recipe: str) -> Path:
    return ROOT / "egs" / recipe / "config.yaml"


def own_config(work_dir: Path, recipe: str) -> Path:
    """The work directory's copy of that. In the recipe's own folder it needs another name."""
    is_the_recipes = work_dir == recipe_config(recipe).parent.resolve()
    return work_dir / ("config.local.yaml" if is_the_recipes else "config.yaml")


def config_to_read(work_dir: Path, recipe: str, has_run: bool) -> Path:
    """The work directory's own, or else the recipe's, if this run is to copy that."""
    own = own_config(work_dir, recipe)
    is_to_copy = not (own.exists() or (has_run and own.name == "config.yaml"))
    return recipe_config(recipe) if is_to_copy else own


def update_files(work_dir: Path, stored: StoredDefaults) -> None:
    """Bring the driver's files up to date. A path.sh of the user's own is left alone."""
    if earlier := StoredDefaults.read(work_dir):
        relocate(work_dir, earlier.location)
    for experiment in named_experiments(work_dir):
        if experiment.location != str(work_dir / experiment.home):
            relocate(work_dir / experiment.home, experiment.location)
            experiment.write(work_dir)
    own = own_config(work_dir, stored.recipe)
    if (source := config_to_read(work_dir, stored.recipe, bool(earlier))) != own:
        write_text(own, read_yaml_text(source))
    stored.write(work_dir)
    path_sh = work_dir / "path.sh"
    if not path_sh.exists() or path_sh.read_text(errors="replace").startswith(_GENERATED):
        write_text(path_sh, _GENERATED + exports(work_dir / STATE_DIR / "bin"))
    if not (IS_CHECKOUT or (work_dir / "cmd.sh").exists()):
        shutil.copyfile(ROOT / "cmd.sh", work_dir / "cmd.sh")
