"""Writes the network and the manifest of a CTC model's bundle."""

from pathlib import Path

from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.manifest import write_manifest
from chainlab.bundle.network import write_network
from chainlab.scoring.grid import Point
from chainlab.steps.lib.command import main


def write(checkpoint: Path, dev_dir: Path, bundle: Path, beam_size: int) -> None:
    """Write them in `bundle`, with the LM weight that is best in `dev_dir`."""
    write_network(stored := load_checkpoint(checkpoint), bundle)
    search = {"beam_size": beam_size, "lm_weight": Point.best_in(dev_dir).lm_weight}
    write_manifest(bundle, "ctc", stored["task"]["sample_rate"], **search)


if __name__ == "__main__":
    main(write)
