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
from chainlab.files.trust import UntrustedCode, is_trusted, trusting
from chainlab.recipe.digests import digest
from chainlab.recipe.environment import ROOT
from chainlab.recipe.layering import Layers, read_if_there
from chainlab.recipe.record import Record
from chainlab.recipe.remembering import recall, without, worth_remembering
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
    forgotten: Sequence[str] = ()
    saves: bool = False
    trusts_code: bool | None = None
    """None leaves it as the work directory remembers it."""
    is_dry_run: bool = False

    def given(self, config: Config) -> dict[str, Any]:
        """The keys that `--config` and `--set` name, with their values in `config`."""
        named = [f"{setting.key}." for setting in read_settings(self.files, self.assignments)]
        values = flatten(config).items()
        return {k: v for k, v in values if any(each.startswith(f"{k}.") for each in named)}


def resolve(request: Request) -> tuple[Config, Memory]:
    """The run's settings, and what the work directory is to remember of them."""
    work_dir, earlier = request.work_dir, recall(request.work_dir)
    trusts_code = request.trusts_code
    if trusts_code is None:
        trusts_code = is_trusted() or bool(earlier and earlier.trusts_code)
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
    typed = read_settings(request.files, [*request.assignments, *of_flags])
    settings = without(earlier.settings if earlier else {}, request.forgotten)
    recalled = settings if base == own else {}
    # A first run copies the recipe's file, and must agree with later ones that read the copy.
    in_base = read_if_there(base if earlier or base.exists() else shipped)
    layers = Layers(read_if_there(shipped), in_base, recalled, typed, earlier)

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
        if sizes := _sizes(config, trusts_code, request.is_dry_run):
            defaults = first_defaults(sizes)
        config = layers.load(defaults)
    if not (ROOT / "local" / f"{config.corpus.name}_data.sh").exists():
        name = config.corpus.name
        raise ChainlabError(f"corpus.name is {name}, but there is no local/{name}_data.sh")

    is_mistyped, given = corpus and not corpus.exists(), request.given(config)
    if request.saves:  # config.yaml takes them, and can then be edited
        settings = {key: value for key, value in settings.items() if key not in given}
    elif not (request.name or (earlier and is_mistyped)):
        settings |= worth_remembering(given)
    is_its_own = request.name and corpus and str(corpus) != remembered
    if earlier and (is_mistyped or (is_its_own and not _has_moved(work_dir, corpus, remembered))):
        return config, replace(earlier, settings=settings, trusts_code=trusts_code)
    kept = str(corpus) if corpus and not is_mistyped else None
    with_encoder = layers.encoder_defaults(defaults)
    return config, Memory(
        recipe, kept, str(work_dir), defaults, with_encoder, settings, trusts_code
    )


def _sizes(config: Config, trusts_code: bool, is_dry_run: bool) -> dict[str, Any]:
    """Defaults that suit the corpus. A dry run has none if its audio comes from commands."""
    try:
        with trusting(trusts_code and not is_dry_run):
            return TASKS[config.task].suggest_settings(config.corpus)
    except UntrustedCode:
        if not trusts_code:
            raise
        return {}


def _lasting_defaults(recipe: str, earlier: Memory | None) -> dict[str, Any]:
    """These decide the words and the sets, so a work directory keeps them even when resized."""
    new: dict[str, Any] = {"text.rules": 3, "lexicon.g2p": None, "decode.decoder": "own"}
    new |= dict.fromkeys(("decode.beam", "decode.lattice_beam", "decode.max_active"))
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
