"""The cache's copy of an encoder: only the layers that are used, and where they came from.

It is made once and never changes, so features, training and the bundle all see the same weights.
"""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Self

from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.files.cache import cached

SAMPLE_RATE, WINDOW, HOP = 16000, 400, 320
_DESCRIPTION, CONFIG, WEIGHTS = "encoder.json", "config.json", "model.safetensors"
FILES = (_DESCRIPTION, CONFIG, WEIGHTS)
_VERSION = 1


@dataclass(frozen=True)
class Description:
    source: str
    revision: str | None
    licence: str | None
    layers: int
    dim: int
    normalises: bool
    """Whether it takes samples with a mean of 0 and a variance of 1."""
    digest: str
    version: int = _VERSION

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / _DESCRIPTION).read_bytes())
            if stored["version"] > _VERSION:
                raise InputError(folder, "was written by a newer chainlab; upgrade")
            return cls(**stored)
        except (ValueError, KeyError, TypeError):
            raise InputError(folder / _DESCRIPTION, "is damaged; copy or make it again") from None

    def write(self, folder: Path) -> None:
        write_text(folder / _DESCRIPTION, json.dumps(asdict(self), indent=2) + "\n")


def stored_encoder(name: str, layers: int | None) -> Path:
    """`name` is a folder, or a model on the Hugging Face hub."""
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    state = [name, layers, *((p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in files)]
    digest = hashlib.sha256(repr(state).encode(errors="replace")).hexdigest()[:12]
    label = re.sub(r"[^\w.-]", "_", Path(name).name)[:60]
    return cached(f"encoders/{label}-{digest}", partial(_fill, name, layers))


def _fill(name: str, layers: int | None, folder: Path) -> None:
    from chainlab.features.encoders.fetching import fetch_encoder  # it needs torch

    fetch_encoder(name, layers, folder)
