"""The network in a bundle: as ONNX to be run, and as a checkpoint to be adapted or exported."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from chainlab.bundle.manifest import BUNDLED_NETWORK
from chainlab.bundling.search_tuning import MAX_COST_OF_INT8
from chainlab.networks.quantisation import quantise
from chainlab.networks.session import NETWORK
from chainlab.networks.storage import load_model, save_model
from chainlab.tasks.registry import stored_task
from chainlab.training.checkpoint import Checkpoint, save_checkpoint

_KEPT = ("state_dict", "task", "epoch", "learning_rate", "objf")


def write_network(stored: Checkpoint, bundle: Path, trust_code: bool) -> dict[str, Any]:
    """Write it in float32, and return its entries for the manifest."""
    save_checkpoint(bundle / BUNDLED_NETWORK, {key: stored[key] for key in _KEPT})
    task = stored_task(stored["task"]["name"], bundle)
    return {"precision": "fp32"} | task.convert_network(bundle, trust_code)


def choose_precision(bundle: Path, error_rate: Callable[[], float]) -> str:
    """Leave the network in int8 if that costs next to nothing, and return its precision.

    `error_rate` is that on dev, in percent, of the bundle as it then is.
    """
    path, in_float = bundle / NETWORK, error_rate()
    original = load_model(path)
    save_model(quantise(load_model(path)), path)
    if error_rate() < in_float + MAX_COST_OF_INT8:
        return "int8"
    save_model(original, path)
    return "fp32"
