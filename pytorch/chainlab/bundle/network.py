"""The network in a bundle: a checkpoint, less what only training needs."""

from pathlib import Path

from chainlab.bundle.checkpoint import Checkpoint, save_checkpoint
from chainlab.bundle.manifest import BUNDLED_NETWORK

_KEPT = ("state_dict", "task", "epoch", "learning_rate", "objf")


def write_network(stored: Checkpoint, bundle: Path) -> None:
    save_checkpoint(bundle / BUNDLED_NETWORK, {key: stored[key] for key in _KEPT})
