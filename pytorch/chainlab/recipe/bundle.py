"""The network and the manifest of a model bundle; steps/make_bundle.sh copies Kaldi's files."""

import json
import shutil
from pathlib import Path

from chainlab.formats.atomic import write_text
from chainlab.models.building import NetworkSpec
from chainlab.recipe.settings import step_config
from chainlab.scoring.grid import Point
from chainlab.tasks.chain.acoustic_model import BUNDLED_NETWORK
from chainlab.training.checkpoint import load_checkpoint, save_checkpoint

BUNDLE_VERSION = 1
_KEPT = ("state_dict", "task", "epoch", "learning_rate", "objf")


def write_bundle(checkpoint: Path, dev_dir: Path, bundle: Path, *flags: str) -> None:
    config, stored = step_config(flags), load_checkpoint(checkpoint)
    network = stored["task"]["network"]
    if source := NetworkSpec(**network).source_file:
        shutil.copyfile(source, bundle / "network.py")
        network["name"] = f"network.py:{network['name'].rpartition(':')[2]}"
    save_checkpoint(bundle / BUNDLED_NETWORK, {key: stored[key] for key in _KEPT})
    manifest = {
        "version": BUNDLE_VERSION,
        "task": "chain",
        "sample_rate": config.features.sample_rate,
        **Point.best_in(dev_dir)._asdict(),
        **config.decode.model_dump(exclude={"checkpoint", "metric"}),
    }
    write_text(bundle / "bundle.json", json.dumps(manifest, indent=2) + "\n")
