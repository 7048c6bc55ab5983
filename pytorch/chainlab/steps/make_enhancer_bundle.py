"""Writes an enhancer's bundle."""

from pathlib import Path

from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.manifest import write_manifest
from chainlab.bundle.network import write_network
from chainlab.steps.lib.command import main


def write(checkpoint: Path, bundle: Path) -> None:
    """Write the generator of `checkpoint`, and the manifest."""
    stored = load_checkpoint(checkpoint)
    weights = stored["state_dict"].items()
    stored["state_dict"] = {name: each for name, each in weights if name.startswith("generator.")}
    write_network(stored, bundle)
    write_manifest(bundle, "enhance", stored["task"]["sample_rate"])


if __name__ == "__main__":
    main(write)
