"""A run's settings: from its flags, its experiment, its work directory and its recipe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from chainlab.config.loading import Setting, config_from, flatten, read_if_there, read_settings
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.files.experiments import Experiment
from chainlab.files.hashes import content_hash
from chainlab.files.trust import UntrustedCode, is_trusted, trusting
from chainlab.recipe.defaults import NEWER_DEFAULTS, choose_defaults
from chainlab.recipe.digests import digest
from chainlab.recipe.environment import ROOT
from chainlab.recipe.layering import layered_settings
from chainlab.recipe.record import Record
from chainlab.recipe.remembering import recall, without, worth_remembering
from chainlab.recipe.work_dir import (
    DEFAULT_RECIPE,
    StoredDefaults,
    config_to_read,
    recipe_config,
    recipe_names,
)
from chainlab.tasks.registry import TASKS

EXPERIMENT_CONFIG = "experiment.yaml"
_CORPUS_RECORDS = "data/local/corpus/.*.json"
# These decide the words, the sets and the scores, so they stay when the corpus is sized again.
_LASTING = (*NEWER_DEFAULTS, "lexicon.g2p", "corpus.hold_out", "corpus.cut_over")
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


class Resolved(NamedTuple):
    config: Config
    settings: list[Setting]
    """From which that was made."""
    stored: StoredDefaults
    """What the work directory is to keep for later runs."""


def resolve(request: Request) -> Resolved:
    work_dir, earlier = request.work_dir, recall(request.work_dir)
    recipe = _checked_recipe(request, earlier)
    stored = earlier or StoredDefaults(recipe, None, str(work_dir), *choose_defaults(recipe))
    trusts_code = is_trusted() or stored.trusts_code
    stored = replace(
        stored,
        settings=without(stored.settings, request.forgotten),
        trusts_code=trusts_code if request.trusts_code is None else request.trusts_code,
        recipe_hash=content_hash(recipe_config(recipe)),
    )
    # An experiment has all its settings from its first run, so nothing else changes it.
    home = None if request.name is None else _checked_home(work_dir, request.name)
    frozen = read_if_there(home / EXPERIMENT_CONFIG) if home else []
    in_file = frozen or read_if_there(config_to_read(work_dir, recipe, bool(earlier)))
    of_flags = [f"corpus.dir={request.corpus_dir}"] if request.corpus_dir else []
    typed = read_settings(request.files, [*request.assignments, *of_flags])

    def over(stored: StoredDefaults) -> Resolved:
        settings = layered_settings(
            replace(stored, settings={}) if frozen else stored, in_file, typed
        )
        return Resolved(config_from(settings), settings, stored)

    resolved = over(stored)
    name, corpus = resolved.config.corpus.name, resolved.config.corpus.dir
    if not (ROOT / "local" / f"{name}_data.sh").exists():
        raise ChainlabError(f"corpus.name is {name}, but there is no local/{name}_data.sh")
    is_own_corpus = name == "custom" and not frozen and corpus and corpus.is_dir()
    if corpus and is_own_corpus and not _is_settled(work_dir, corpus, stored.corpus_dir):
        resolved = over(_sized(stored, resolved.config, request.is_dry_run))
    return resolved._replace(stored=_to_store(request, resolved, stored if earlier else None))


def _sized(stored: StoredDefaults, config: Config, is_dry_run: bool) -> StoredDefaults:
    """With defaults that suit the corpus. A dry run has none if its audio comes from commands."""
    print(f"Looking at the corpus in {config.corpus.dir}", flush=True)
    from chainlab.tasks.survey import survey_corpus  # most runs need none of its imports

    try:
        with trusting(stored.trusts_code and not is_dry_run):
            survey = survey_corpus(config.corpus)
    except UntrustedCode:
        if not stored.trusts_code:
            raise
        return stored
    if not survey:
        return stored
    values, origins, with_encoder = choose_defaults(stored.recipe, config.task, survey)
    before = flatten(Config()) | stored.defaults
    values |= {key: before[key] for key in _LASTING}
    return replace(stored, defaults=values, origins=origins, with_encoder=with_encoder)


def _to_store(
    request: Request, resolved: Resolved, earlier: StoredDefaults | None
) -> StoredDefaults:
    """A mistyped corpus, or one that is an experiment's own, does not replace the `earlier` one."""
    config, _, stored = resolved
    corpus, given, settings = config.corpus.dir, request.given(config), stored.settings
    is_mistyped = corpus and not corpus.exists()
    if request.saves:  # the config file takes them, and can then be edited
        settings = {key: value for key, value in settings.items() if key not in given}
    elif not (request.name or (earlier and is_mistyped)):
        settings = settings | worth_remembering(given)
    is_another = request.name and corpus and str(corpus) != stored.corpus_dir
    if earlier and (
        is_mistyped or (is_another and not _has_moved(request.work_dir, corpus, stored.corpus_dir))
    ):
        return replace(earlier, settings=settings)
    kept = str(corpus) if corpus and not is_mistyped else None
    return replace(stored, corpus_dir=kept, settings=settings)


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


def _checked_recipe(request: Request, earlier: StoredDefaults | None) -> str:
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
