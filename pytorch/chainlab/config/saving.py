"""Writes settings into a config file, and leaves its comments and other settings as they are."""

import io
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from chainlab.files.atomic import write_text
from chainlab.files.yaml_files import read_yaml_text


def save_settings(path: Path, settings: Mapping[str, Any], work_dir: Path) -> None:
    """Paths in `work_dir` become relative to the file, so that they survive a move."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 2**16
    text = read_yaml_text(path) if path.exists() else ""
    tree = yaml.load(text)
    comments, tree = ("", tree) if tree else (text and f"{text.replace('{}', '')}\n", {})
    upwards = "../" * len(path.parent.relative_to(work_dir).parts)
    for key, value in settings.items():
        _put(tree, key, _relative(value, f"{work_dir}/", upwards))
    yaml.dump(tree, saved := io.StringIO())
    write_text(path.resolve(), comments + saved.getvalue())


def _relative(value: Any, prefix: str, upwards: str) -> Any:
    if isinstance(value, list):
        return [_relative(each, prefix, upwards) for each in value]
    is_inside = isinstance(value, str) and value.startswith(prefix)
    return upwards + value.removeprefix(prefix) if is_inside else value


def _put(tree: MutableMapping[str, Any], key: str, value: Any) -> None:
    if place := _find(tree, key):
        place[0][place[1]] = value
        return
    *sections, name = key.split(".")
    for section in sections:
        if tree.get(section) is None:
            tree[section] = {}
        tree = tree[section]
    tree[name] = value


def _find(tree: MutableMapping[str, Any], key: str) -> tuple[MutableMapping[str, Any], str] | None:
    """Where the file has `key`, which it may write nested, with dots, or partly each way."""
    for name, value in tree.items():
        if name == key:
            return tree, name
        is_above = isinstance(value, dict) and key.startswith(f"{name}.")
        if is_above and (place := _find(value, key.removeprefix(f"{name}."))):
            return place
    return None
