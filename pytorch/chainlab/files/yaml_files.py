"""YAML files of settings, read as nodes so that a fault can be placed."""

from pathlib import Path

import yaml

from chainlab.errors import InputError
from chainlab.files.text import read_lines

_MAX_BYTES = 2**20
_HINT = "expected lines of KEY: VALUE"


def read_yaml_text(path: Path) -> str:
    if path.is_file() and path.stat().st_size > _MAX_BYTES:
        raise InputError(path, "a config may hold 1 MiB at most; is this the right file?")
    # YAML forbids tabs as indentation, and chat tools turn spaces into no-break ones.
    return "\n".join(line.expandtabs(2).replace("\xa0", " ") for _, line in read_lines(path))


def read_yaml(path: Path) -> list[tuple[yaml.Node, yaml.Node]]:
    """The keys and values at the top of the file."""
    try:
        root = yaml.compose(read_yaml_text(path), yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise not_yaml(path, error) from None
    if root and not isinstance(root, yaml.MappingNode):
        raise InputError(path, _HINT, line=root.start_mark.line + 1)
    return list(root.value) if root else []


def not_yaml(path: Path, error: yaml.YAMLError) -> InputError:
    mark = getattr(error, "problem_mark", None)
    problem = f"not valid YAML ({getattr(error, 'problem', error)}); {_HINT}"
    return InputError(path, problem, line=mark and mark.line + 1)
