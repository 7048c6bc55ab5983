"""Writes an enhancer's bundle."""

from pathlib import Path

from chainlab.bundle.manifest import write_manifest
from chainlab.bundling.network import write_network
from chainlab.tasks.enhance.conversion import GENERATOR
from chainlab.training.checkpoint import load_checkpoint


def write(checkpoint: Path, bundle: Path) -> None:
    """Write the generator of `checkpoint`, and the manifest."""
    stored = load_checkpoint(checkpoint)
    weights = stored["state_dict"].items()
    stored["state_dict"] = {name: each for name, each in weights if name.startswith(GENERATOR)}
    entries = write_network(stored, bundle, trust_code=False)
    write_manifest(bundle, "enhance", stored["task"]["sample_rate"], **entries)
