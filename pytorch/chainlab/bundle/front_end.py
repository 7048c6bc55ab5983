"""A bundle's front end, which its manifest describes under `front_end`."""

from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.features.encoder import Encoder
from chainlab.features.front_end import FrontEnd
from chainlab.features.registry import FRONT_ENDS
from chainlab.networks.session import NETWORK

ENCODER = "encoder"
"""The front end's name, and its folder."""


def read_front_end(bundle: Bundle, device: str = "cpu") -> FrontEnd:
    settings, rate = dict(bundle["front_end"]), bundle["sample_rate"]
    name = settings.pop("name", None)
    if name == ENCODER:
        return Encoder(bundle.file(f"{ENCODER}/{NETWORK}"), rate, settings["dim"], device)
    if name not in FRONT_ENDS:
        raise InputError(bundle.path, f"has the front end {name}, from a newer chainlab; upgrade")
    return FRONT_ENDS[name].restore(rate, settings, bundle.path)
