"""A run's settings: from its flags, its experiment, its work directory and its recipe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from chainlab.config.loading import flatten, load_config, read_settings
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.files.experiments import Experiment
from chainlab.recipe.digests import digest
from chainlab.recipe.environment import ROOT
from chainlab.recipe.former_settings import with_former_settings
from chainlab.recipe.layering import Layers
from chainlab.recipe.record import Record
from chainlab.recipe.work_dir import DEFAULT_RECIPE, Memory, recipe_names
from chainlab.tasks.registry import TASKS

EXPERIMENT_CONFIG = "experiment.yaml"
_CORPUS_RECORDS = "data/local/corpus/.*.json"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+@-]{0,99}")
_NAMES_OF_STEPS = re.compile(r"(mono|tri\d|gmm)(_lats)?|extractor|.*\.old\.\d+")


@dataclass(frozen=True)
class Request:
    """What the command line says of the settings."""

    work_dir: Path
    recipe: str | None = None
    corpus_dir: Path | None = None
    files: Sequence[Path] = ()
    assignments: Sequence[str] = ()
    name: str | None = None

    def given(self, config: Config) -> dict[str, Any]:
        """The keys that `--config` and `--set` name, with their values in `config`."""
        named = [f"{setting.key}." for setting in read_settings(self.files, self.assignments)]
        values = flatten(config).items()
        return {k: v for k, v in values if any(each.startswith(f"{k}.") for each in named)}


def resolve(request: Request) -> tuple[Config, Memory]:
    """The run's settings, and what the work directory is to remember of them."""
    work_dir, stored = request.work_dir, Memory.read(request.work_dir)
    earlier = with_former_settings(stored) if stored else None
    recipe = _checked_recipe(request, earlier)
    shipped, own = ROOT / "egs" / recipe / "config.yaml", work_dir / "config.yaml"
    remembered = earlier.corpus_dir if earlier else None
    # An experiment has all its settings from its first run, so config.yaml no longer changes it.
    frozen = (
        _checked_home(work_dir, request.name) / EXPERIMENT_CONFIG
        if request.name is not None
        else None
    )
    base = frozen if frozen and frozen.exists() else own
    of_flags = [f"corpus.dir={request.corpus_dir}"] if request.corpus_dir else []
    layers = Layers(shipped, base, request.files, [*request.assignments, *of_flags], earlier)

    def first_defaults(sizes: dict[str, Any]) -> dict[str, Any]:
        chosen = sizes | _lasting_defaults(recipe, earlier)
        tuned = shipped.with_name("defaults.yaml")
        files = [path for path in (tuned, shipped) if path.exists() and path != own]
        return flatten(load_config(files, defaults=chosen))

    defaults = flatten(Config()) | earlier.defaults if earlier else first_defaults({})
    config = layers.load(defaults)
    corpus = config.corpus.dir
    is_sized = config.corpus.name == "custom" and base == own and corpus and corpus.is_dir()
    if corpus and is_sized and not _is_settled(work_dir, corpus, remembered):
        if sizes := config.task_definition.suggest_settings(config.corpus):
            defaults = first_defaults(sizes)
        config = layers.load(defaults)
    if not (ROOT / "local" / f"{config.corpus.name}_data.sh").exists():
        name = config.corpus.name
        raise ChainlabError(f"corpus.name is {name}, but there is no local/{name}_data.sh")

    is_mistyped = corpus and not corpus.exists()
    is_its_own = request.name and corpus and str(corpus) != remembered
    if earlier and (is_mistyped or (is_its_own and not _has_moved(work_dir, corpus, remembered))):
        return config, replace(earlier, location=str(work_dir))
    kept = str(corpus) if corpus and not is_mistyped else None
    return config, Memory(recipe, kept, str(work_dir), defaults, layers.encoder_defaults(defaults))


def _lasting_defaults(recipe: str, earlier: Memory | None) -> dict[str, Any]:
    """These decide the words and the sets, so a work directory keeps them even when resized."""
    new: dict[str, Any] = {"text.rules": 2, "lexicon.g2p": None}
    if recipe == "custom":
        new |= {"lexicon.g2p": True, "corpus.hold_out": "auto", "corpus.cut_over": 60}
    return {key: earlier.defaults[key] for key in new.keys() & earlier.defaults} if earlier else new


def _is_settled(work_dir: Path, corpus: Path, remembered: str | None) -> bool:
    """Until there is a tree or a checkpoint, the user may still be mending the corpus."""
    is_same = str(corpus) == remembered or _has_moved(work_dir, corpus, remembered)
    return is_same and any(chain(work_dir.glob("exp/*/den.fst"), work_dir.glob("exp/*/*.pt")))


def _has_moved(work_dir: Path, corpus: Path | None, remembered: str | None) -> bool:
    """Whether `corpus` holds just what stage 0 found in the remembered one."""
    before = str(remembered).removeprefix(f"{work_dir}/")
    paths = (path for home in (".", "exp/*") for path in work_dir.glob(f"{home}/{_CORPUS_RECORDS}"))
    found = {(Record.read(path) or Record()).inputs.get(before) for path in paths} - {None}
    return bool(corpus and found and digest(corpus) in found)


def _checked_recipe(request: Request, earlier: Memory | None) -> str:
    work_dir, recipe = request.work_dir, request.recipe
    if ":" in str(work_dir):
        raise ChainlabError(f"{work_dir} has a colon, which PATH cannot; give another --work-dir")
    if earlier and recipe not in (None, earlier.recipe):
        raise ChainlabError(
            f"{work_dir} holds a run of the recipe {earlier.recipe}; "
            f"give {recipe} another --work-dir"
        )
    recipe = recipe or (earlier.recipe if earlier else DEFAULT_RECIPE)
    if recipe not in recipe_names():
        raise ChainlabError(f"there is no recipe {recipe!r}; there are {', '.join(recipe_names())}")
    return recipe


def _checked_home(work_dir: Path, name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise ChainlabError(
            f"{name!r} cannot name an experiment; use at most 100 letters, digits and _.+@-, "
            "starting with a letter or digit"
        )
    if name in TASKS or _NAMES_OF_STEPS.fullmatch(name):
        raise ChainlabError(f"the recipe keeps exp/{name} for itself; give another --name")
    home = work_dir / Experiment(name).home
    if home.exists() and not Experiment.read(home) and (home.is_file() or any(home.iterdir())):
        raise ChainlabError(f"{home} is there, and is no experiment; give another --name")
    return home
