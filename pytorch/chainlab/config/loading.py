"""Turns layers of YAML and `--set KEY=VALUE` into a Config, and faults into placed errors."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.files.atomic import write_text
from chainlab.files.yaml_files import not_yaml, read_yaml

_PATH_KEYS = {
    "augment.noise_dir",
    "augment.room_dir",
    "corpus.aligner",
    "corpus.dir",
    "corpus.untranscribed",
    "gmm.dir",
    "gmm.mfcc_config",
    "lexicon.file",
    "lexicon.extra_words",
    "lexicon.lang_dir",
    "lm.arpa",
    "lm.rescoring_arpa",
    "model.lda_matrix",
    "teacher.config",
    "train.init_from",
}
_PATH_LISTS = {"corpus.extra_dirs", "lm.text"}
_FOLDER_OR_NAME = {"model.encoder", "teacher.encoder", "teacher.model"}
_CODE_KEYS = {"model.network", "loss.extra", "train.optimiser"}
_PATH_OR_NAME = _CODE_KEYS | _FOLDER_OR_NAME
_FREE_FORM = "model.options"


@dataclass(frozen=True)
class Setting:
    """One dotted key with its value, and where the user wrote it."""

    key: str
    value: Any
    origin: str


def load_config(
    files: Iterable[Path] = (),
    assignments: Iterable[str] = (),
    defaults: Mapping[str, Any] | None = None,
) -> Config:
    """Later layers win: the built-in defaults, `defaults`, each file, each assignment."""
    return config_from(as_settings(defaults or {}) + read_settings(files, assignments))


def as_settings(values: Mapping[str, Any], origin: str = "stored settings") -> list[Setting]:
    return [Setting(key, value, origin) for key, value in values.items()]


def read_settings(files: Iterable[Path], assignments: Iterable[str]) -> list[Setting]:
    """Just those that are given, in order, and not yet checked."""
    from_files = [setting for path in files for setting in _read_file(path)]
    return from_files + [setting for each in assignments for setting in _read_assignment(each)]


def read_if_there(path: Path) -> list[Setting]:
    return read_settings([path], []) if path.exists() else []


def flatten(config: Config) -> dict[str, Any]:
    """Plain values by dotted key: the form in which configs are stored and compared."""
    return dict(_leaves(config.model_dump(mode="json")))


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """From values by dotted key to a dictionary for each section."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        *sections, name = key.split(".")
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = value
    return tree


def write_config(path: Path, config: Config) -> None:
    tree = config.model_dump(mode="json")
    write_text(path, yaml.safe_dump(tree, sort_keys=False, allow_unicode=True))


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict) and not (prefix + name).startswith(_FREE_FORM):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _read_file(path: Path) -> list[Setting]:
    try:
        settings = list(_walk(read_yaml(path), "", path))
    except yaml.YAMLError as error:
        raise not_yaml(path, error) from None
    first: dict[str, Setting] = {}
    for setting in settings:
        if first.setdefault(setting.key, setting) is not setting:
            raise ChainlabError(
                f"{setting.origin}: {setting.key} is also set at {first[setting.key].origin}; "
                "remove one of the two"
            )
    return settings


def _walk(
    entries: Iterable[tuple[yaml.Node, yaml.Node]], prefix: str, path: Path
) -> Iterator[Setting]:
    for key_node, value_node in entries:
        key = prefix + str(key_node.value)
        if isinstance(value_node, yaml.MappingNode) and not key.startswith(_FREE_FORM):
            yield from _walk(value_node.value, f"{key}.", path)
        else:
            value = yaml.SafeLoader("").construct_object(value_node, deep=True)
            origin = f"{path}:{key_node.start_mark.line + 1}"
            yield Setting(key, _anchored(key, value, path.parent), origin)


def _read_assignment(assignment: str) -> list[Setting]:
    key, equals, text = assignment.partition("=")
    key, origin = key.strip().replace("-", "_"), f"--set {assignment}"
    if not equals:
        raise ChainlabError(f"{origin}: expected KEY=VALUE, as in train.epochs=4")
    # A path is taken as typed: `#`, `:` and `[` mean something to YAML.
    is_one_path = key in _PATH_LISTS and not (text.startswith("[") and text.endswith("]"))
    is_literal = (is_one_path or key in _PATH_KEYS | _PATH_OR_NAME) and text not in ("", "null")
    try:
        value = text if is_literal else yaml.safe_load(text)
    except yaml.YAMLError:
        raise ChainlabError(f"{origin}: the value is not valid YAML; check its brackets") from None
    return [Setting(k, _anchored(k, v, Path()), origin) for k, v in _leaves({key: value})]


def _anchored(key: str, value: Any, base: Path) -> Any:
    """Paths are relative to the file that names them, or to where the command was typed."""
    if key in _PATH_LISTS:
        paths = value if isinstance(value, list) else [] if value is None else [value]
        return [_anchored("corpus.dir", path, base) for path in paths]
    if value is not None and key in _PATH_KEYS:
        return str((base / Path(str(value)).expanduser()).resolve())
    if key in _FOLDER_OR_NAME and isinstance(value, str) and value:
        folder = base / Path(value).expanduser()
        return str(folder.resolve()) if folder.is_dir() else value
    if key in _CODE_KEYS and isinstance(value, str):
        source, _, name = value.rpartition(":")
        if source.endswith(".py"):
            return f"{(base / Path(source).expanduser()).resolve()}:{name}"
    return value


def config_from(settings: list[Setting]) -> Config:
    """The built-in defaults with `settings` over them, of which later ones win."""
    values = flatten(Config())
    for setting in settings:
        if setting.key in values:
            values[setting.key] = setting.value
        elif setting.key.startswith(f"{_FREE_FORM}."):
            option = setting.key.removeprefix(f"{_FREE_FORM}.")
            values[_FREE_FORM] = {**(values[_FREE_FORM] or {}), option: setting.value}
        elif not any(key.startswith(f"{setting.key}.") for key in values):
            raise ChainlabError(f"{setting.origin}: {_unknown_key(setting.key, list(values))}")
        elif setting.value is not None:
            raise ChainlabError(f"{setting.origin}: {setting.key} is a section; set a key in it")
    try:
        return Config.model_validate(nested(values))
    except ValidationError as error:
        raise ChainlabError(_explain(error, settings)) from None


def _unknown_key(key: str, known: list[str]) -> str:
    name = key.rpartition(".")[2]
    same_name = [each for each in known if each.endswith(f".{name}")]
    nearest = difflib.get_close_matches(key.lower(), same_name or known, n=1, cutoff=0)[0]
    return f"unknown key {key!r}; did you mean {nearest!r}?"


def _explain(error: ValidationError, settings: list[Setting]) -> str:
    fault = error.errors()[0]
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    problem = fault["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
    if key == "version":
        problem = "this config is for a newer chainlab; upgrade it. Version 1 is read"
    if not isinstance(fault["input"], dict):
        problem += f", not {fault['input']!r}"
    related = [
        setting
        for setting in settings
        if f"{setting.key}.".startswith(f"{key}.") or key.startswith(f"{setting.key}.")
    ]
    return ": ".join(filter(None, [related[-1].origin if related else "", key, problem]))
