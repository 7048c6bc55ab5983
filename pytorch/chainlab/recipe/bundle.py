"""The network and the manifest of a model bundle; steps/make_bundle.sh copies Kaldi's files."""

import shutil
from pathlib import Path

from chainlab.corpus.spelling import recorded_source
from chainlab.formats.bundle import BUNDLED_NETWORK, write_manifest
from chainlab.models.building import NetworkSpec
from chainlab.recipe.settings import step_config
from chainlab.scoring.grid import Point
from chainlab.training.checkpoint import load_checkpoint, save_checkpoint

_KEPT = ("state_dict", "task", "epoch", "learning_rate", "objf")


def write_bundle(corpus: Path, checkpoint: Path, dev_dir: Path, bundle: Path, *flags: str) -> None:
    config, stored = step_config(flags), load_checkpoint(checkpoint)
    network = stored["task"]["network"]
    if source := NetworkSpec(**network).source_file:
        shutil.copyfile(source, bundle / "network.py")
        network["name"] = f"network.py:{network['name'].rpartition(':')[2]}"
    save_checkpoint(bundle / BUNDLED_NETWORK, {key: stored[key] for key in _KEPT})
    write_manifest(
        bundle,
        "chain",
        config.features.sample_rate,
        **Point.best_in(dev_dir)._asdict(),
        **config.decode.model_dump(include={"beam", "lattice_beam", "max_active"}),
        lexicon_source=recorded_source(corpus),
        punctuation=config.text.punctuation,
    )
