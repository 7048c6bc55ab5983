"""How a bundle stores its front end: under `front_end` in its manifest."""

import shutil
from pathlib import Path
from typing import Any

from chainlab.bundle.manifest import Bundle
from chainlab.config.schema import Config
from chainlab.errors import InputError
from chainlab.features.encoders.front_end import Encoder
from chainlab.features.encoders.store import FILES
from chainlab.features.front_end import FrontEnd
from chainlab.features.registry import configured_encoder, front_end_class, front_end_for

_BEFORE_THERE_WAS_A_CHOICE = {"name": "mfcc"}
_ENCODER = "encoder"


def write_front_end(config: Config, folder: Path) -> dict[str, Any]:
    """Copy any weights that it has into the bundle, and return its entry for the manifest."""
    if not (encoder := configured_encoder(config)):
        return {"name": config.features.front_end, **front_end_for(config.features).settings()}
    copy_encoder(encoder.folder, folder)
    found = encoder.description
    origin = {"source": found.source, "revision": found.revision, "licence": found.licence}
    return {"name": _ENCODER, **origin, **config.encoder.model_dump(exclude={"layers"})}


def copy_encoder(source: Path, bundle: Path) -> None:
    (bundle / _ENCODER).mkdir(exist_ok=True)
    for name in FILES:
        shutil.copyfile(source / name, bundle / _ENCODER / name)


def read_front_end(bundle: Bundle) -> FrontEnd:
    settings = dict(bundle.manifest.get("front_end", _BEFORE_THERE_WAS_A_CHOICE))
    name = settings.pop("name", None)
    if name == _ENCODER:
        options = (
            settings["precision"],
            settings.get("outputs", 1),
            settings.get("tuned_layers", 0),
        )
        return Encoder(bundle.file(_ENCODER), bundle["sample_rate"], *options)
    if not (stored := front_end_class(name)):
        raise InputError(bundle.path, f"has the front end {name}, from a newer chainlab; upgrade")
    return stored.restore(bundle["sample_rate"], settings, bundle.path)
