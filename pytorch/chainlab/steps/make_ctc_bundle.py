"""Writes the network and the manifest of a CTC model's bundle."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.front_end import write_front_end
from chainlab.bundle.manifest import write_manifest
from chainlab.bundle.network import write_network
from chainlab.config.schema import Config
from chainlab.scoring.grid import Point
from chainlab.steps.lib.command import main
from chainlab.text.stored_rules import corpus_rules


def write(
    checkpoint: Path,
    dev_dir: Path,
    bundle: Path,
    beam_size: int,
    config: Config,
    corpus: Path | None = None,
) -> None:
    """Write them in `bundle`, with the LM weight that is best in `dev_dir`."""
    write_network(stored := load_checkpoint(checkpoint), bundle)
    search: dict[str, Any] = {"beam_size": beam_size, "lm_weight": Point.best_in(dev_dir).lm_weight}
    if stored["task"].get("encoder_dim"):
        search["front_end"] = write_front_end(config, bundle)
    if corpus:
        search["text_rules"] = asdict(corpus_rules(corpus, config.text, ()))
    write_manifest(bundle, "ctc", stored["task"]["sample_rate"], **search)


if __name__ == "__main__":
    main(write)
