"""Writes settings into a config file, and leaves its comments and other settings as they are."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from chainlab.config.loading import Setting, flatten, nested
from chainlab.config.schema import Config
from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.files.yaml_files import read_yaml_text

_Entry = tuple[yaml.Node, yaml.Node]


def save_settings(path: Path, settings: Mapping[str, Any], work_dir: Path) -> None:
    """Paths in `work_dir` become relative to the file, so that they survive a move."""
    text = f"{read_yaml_text(path)}\n".lstrip("\n") if path.exists() else ""
    if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
        raise InputError(path, "has an alias (*NAME), so it cannot be edited; write the value out")
    upwards = "../" * len(path.parent.relative_to(work_dir).parts)
    root, new = yaml.compose(text, yaml.SafeLoader), {}
    for key, given in settings.items():
        value = _relative(given, f"{work_dir}/", upwards)
        if not (root and root.value):
            new[key] = value
        elif (edited := _with_setting(text, root, key, value)) != text:
            text, root = edited, yaml.compose(edited, yaml.SafeLoader)
    if new:  # the file had only comments, and perhaps a `{}`
        text = re.sub(r"(?m)^\{\s*\}", "", text) + _as_block(new)
    write_text(path.resolve(), text)


def _relative(value: Any, prefix: str, upwards: str) -> Any:
    if isinstance(value, list):
        return [_relative(each, prefix, upwards) for each in value]
    is_inside = isinstance(value, str) and value.startswith(prefix)
    return upwards + value.removeprefix(prefix) if is_inside else value


def _with_setting(text: str, section: yaml.Node, key: str, value: Any) -> str:
    """Replace the value of `key`, or else add it to the innermost section that it belongs to."""
    if entry := _find(section, key):
        if yaml.SafeLoader("").construct_object(entry[1], deep=True) == value:
            return text
        return f"{text[: entry[0].end_mark.index]}: {_inline(value)}{text[_end(entry[1]) :]}"
    for name, inner in section.value:
        if key.startswith(f"{name.value}.") and isinstance(inner, yaml.MappingNode):
            return _with_setting(text, inner, key.removeprefix(f"{name.value}."), value)
    if _is_inline(section):
        start = text.index("{", section.start_mark.index) + 1
        return f"{text[:start]}{key}: {_inline(value)}, {text[start:]}"
    end, indent = text.index("\n", _end(section)) + 1, section.value[0][0].start_mark.column
    is_named = any(key.startswith(f"{name.value}.") for name, _ in section.value)  # and empty
    lines = f"{key}: {_inline(value)}\n" if is_named else _as_block({key: value})
    return text[:end] + textwrap.indent(lines, " " * indent) + text[end:]


def _find(section: yaml.Node, key: str) -> _Entry | None:
    """Where the file has `key`, which it may write nested, with dots, or partly each way."""
    for name, value in section.value:
        if name.value == key:
            return name, value
        is_above = isinstance(value, yaml.MappingNode) and key.startswith(f"{name.value}.")
        if is_above and (entry := _find(value, key.removeprefix(f"{name.value}."))):
            return entry
    return None


def _is_inline(node: yaml.Node) -> bool:
    return not isinstance(node, yaml.CollectionNode) or bool(node.flow_style)


def _end(node: yaml.Node) -> int:
    """The place after its last character. A block's own mark is past the comments that follow."""
    if not _is_inline(node):
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return len((node.end_mark.buffer or "")[: node.end_mark.index].rstrip())


def _inline(value: Any) -> str:
    in_list = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=math.inf)
    return in_list.strip()[1:-1]


def _as_block(settings: Mapping[str, Any]) -> str:
    return yaml.safe_dump(nested(settings), sort_keys=False, allow_unicode=True, width=math.inf)


def write_with_origins(path: Path, config: Config, settings: Iterable[Setting]) -> None:
    """Write all of `config`, and above each value the origin of the last setting that gave it."""
    values, origins = flatten(config), {}
    for each in settings:  # a free-form option counts for the key that holds it
        key = each.key if each.key in values else ".".join(each.key.split(".")[:2])
        origins[key] = "".join(c if c.isprintable() else "?" for c in each.origin)
    text = _as_block(values)
    lines, root = text.split("\n"), yaml.compose(text, yaml.SafeLoader)
    for key in values:
        if root and (entry := _find(root, key)):
            start = entry[0].start_mark  # a value's own line stays bare, for scripts that grep it
            comment = f"{' ' * start.column}# {origins.get(key, 'default')}"
            lines[start.line] = f"{comment}\n{lines[start.line]}"
    write_text(path, "\n".join(lines))
