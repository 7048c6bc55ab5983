"""Hashes of the code and the files that a training uses. Checkpoints keep them for a resume."""

import inspect
import re
from pathlib import Path
from typing import Any, TypedDict

from torch import nn

from chainlab.config.learning import learning_settings
from chainlab.config.schema import Config
from chainlab.files.hashes import content_hash

_PATH_AND_CLASS = re.compile(r"(/.*?)((?<=\.py):\w+)?", re.DOTALL)


class Provenance(TypedDict):
    code: list[str]
    """Of the files that define the user's own network and layers."""
    paths: dict[str, str | None]
    """By key, the `path_identity` of each setting that has one."""


def provenance_of(network: nn.Module, config: Config) -> Provenance:
    identities = {key: path_identity(value) for key, value in learning_settings(config).items()}
    return Provenance(
        code=sorted(filter(None, map(content_hash, _own_sources(network)))),
        paths={key: identity for key, identity in identities.items() if identity},
    )


def path_identity(value: Any) -> str | None:
    """A setting that is `PATH` or `FILE.py:CLASS`, with a hash of the content in the path's place.

    None for any other setting, and if nothing is at the path.
    """
    match = _PATH_AND_CLASS.fullmatch(str(value))
    if match and (hashed := content_hash(Path(match[1]))):
        return hashed + (match[2] or "")
    return None


def _own_sources(network: nn.Module) -> set[Path]:
    """Layers from chainlab or an installed library are left out, since upgrades change those."""
    layers = {type(each) for each in network.modules()}
    files = {
        each: Path(getattr(inspect.getmodule(each), "__file__", None) or "")
        for each in layers
        if each.__module__.partition(".")[0] not in ("chainlab", "torch")
    }
    return {
        file
        for layer, file in files.items()
        if file.is_file()
        and (layer is type(network) or {"site-packages", "dist-packages"}.isdisjoint(file.parts))
    }
