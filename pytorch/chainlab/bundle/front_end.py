"""How a bundle stores its front end: under `front_end` in its manifest."""

from typing import Any

from chainlab.bundle.manifest import Bundle
from chainlab.config.data import FeaturesConfig
from chainlab.errors import InputError
from chainlab.features.front_end import ChoosableFrontEnd
from chainlab.features.registry import front_end_class, front_end_for

_BEFORE_THERE_WAS_A_CHOICE = {"name": "mfcc"}


def describe_front_end(config: FeaturesConfig) -> dict[str, Any]:
    return {"name": config.front_end, **front_end_for(config).settings()}


def read_front_end(bundle: Bundle) -> ChoosableFrontEnd:
    settings = dict(bundle.manifest.get("front_end", _BEFORE_THERE_WAS_A_CHOICE))
    name = settings.pop("name", None)
    if not (stored := front_end_class(name)):
        raise InputError(bundle.path, f"has the front end {name}, from a newer chainlab; upgrade")
    return stored.restore(bundle["sample_rate"], settings, bundle.path)
