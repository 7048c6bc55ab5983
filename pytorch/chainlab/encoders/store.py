"""The cache's copy of an encoder: only the layers that are used, and where they came from.

It is made once and never changes, so features, training and the bundle all see the same weights.
"""

import re
from functools import partial
from pathlib import Path

from chainlab.features.encoder import DESCRIPTION
from chainlab.files.cache import cached, digest_of

CONFIG, WEIGHTS = "config.json", "model.safetensors"


def stored_encoder(name: str, layers: int | None) -> Path:
    """`name` is a folder, or a model on the Hugging Face hub. A tuned encoder is stored already."""
    if Path(name, DESCRIPTION).is_file():
        return Path(name)
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    state = [name, layers, *((p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in files)]
    digest = digest_of(repr(state).encode(errors="replace"))
    label = re.sub(r"[^\w.-]", "_", Path(name).name)[:60]
    return cached(f"encoders/{label}-{digest}", partial(_fill, name, layers))


def _fill(name: str, layers: int | None, folder: Path) -> None:
    from chainlab.encoders.fetching import fetch_encoder  # it needs torch

    fetch_encoder(name, layers, folder)
