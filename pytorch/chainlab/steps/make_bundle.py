"""The network and the manifest of each task's bundle; the steps copy in the other files."""

import shutil
from dataclasses import asdict
from pathlib import Path

from chainlab.bundle.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from chainlab.bundle.manifest import BUNDLED_NETWORK, write_manifest
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.pronouncer import recorded_source
from chainlab.models.registry import NetworkSpec
from chainlab.scoring.grid import Point
from chainlab.steps.lib.settings import step_config
from chainlab.text.stored_rules import corpus_rules

_KEPT = ("state_dict", "task", "epoch", "learning_rate", "objf")


def write_bundle(corpus: Path, checkpoint: Path, dev_dir: Path, bundle: Path, *flags: str) -> None:
    config, stored = step_config(flags), load_checkpoint(checkpoint)
    network = stored["task"]["network"]
    if source := NetworkSpec(**network).source_file:
        shutil.copyfile(source, bundle / "network.py")
        network["name"] = f"network.py:{network['name'].rpartition(':')[2]}"
    _write_network(stored, bundle)
    write_manifest(
        bundle,
        "chain",
        config.features.sample_rate,
        **Point.best_in(dev_dir)._asdict(),
        **config.decode.model_dump(include={"beam", "lattice_beam", "max_active"}),
        lexicon_source=recorded_source(corpus),
        punctuation=config.text.punctuation,
        text_rules=asdict(
            corpus_rules(corpus, config.text, read_symbols(bundle / "lang/words.txt"))
        ),
    )


def write_ctc_bundle(checkpoint: Path, dev_dir: Path, bundle: Path, beam_size: int) -> None:
    _write_network(stored := load_checkpoint(checkpoint), bundle)
    search = {"beam_size": beam_size, "lm_weight": Point.best_in(dev_dir).lm_weight}
    write_manifest(bundle, "ctc", stored["task"]["sample_rate"], **search)


def write_enhancer_bundle(checkpoint: Path, bundle: Path) -> None:
    stored = load_checkpoint(checkpoint)
    weights = stored["state_dict"].items()
    stored["state_dict"] = {name: each for name, each in weights if name.startswith("generator.")}
    _write_network(stored, bundle)
    write_manifest(bundle, "enhance", stored["task"]["sample_rate"])


def _write_network(stored: Checkpoint, bundle: Path) -> None:
    save_checkpoint(bundle / BUNDLED_NETWORK, {key: stored[key] for key in _KEPT})
