"""Puts a front end into a bundle."""

from pathlib import Path
from typing import Any

from chainlab.bundle.front_end import ENCODER
from chainlab.config.schema import Config
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.tasks.front_ends import configured_encoder, front_end_for


def write_front_end(config: Config, bundle: Path) -> dict[str, Any]:
    """Write any weights that it has, and return its entry for the manifest."""
    if encoder := configured_encoder(config):
        return write_encoder(encoder, bundle)
    return {"name": config.features.front_end, **front_end_for(config.features).settings()}


def write_encoder(encoder: PretrainedEncoder, bundle: Path) -> dict[str, Any]:
    """Return its entry for the manifest."""
    found = encoder.description
    encoder.copy_network(bundle / ENCODER)
    found.write(bundle / ENCODER)
    origin = {"source": found.source, "revision": found.revision, "licence": found.licence}
    options = ("precision", "outputs", "tuned_layers", "dim")
    return {"name": ENCODER, **origin, **{key: getattr(encoder, key) for key in options}}
