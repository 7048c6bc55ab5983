"""Writes the part of a chain model's bundle that searches, and tunes that search on dev."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from chainlab.bundle.manifest import Bundle, read_manifest, write_manifest
from chainlab.bundling.front_end import write_front_end
from chainlab.bundling.network import write_network
from chainlab.bundling.search_tuning import INT8_NETWORK, beam_ladder, choose_search
from chainlab.config.schema import Config
from chainlab.kaldi.tables import read_table
from chainlab.models.registry import NetworkSpec
from chainlab.networks.quantisation import quantise
from chainlab.networks.session import NETWORK
from chainlab.networks.storage import load_model, save_model
from chainlab.search.lattice_archive import STORED_SCALE
from chainlab.search.token_passing import Beams
from chainlab.tasks.chain.acoustic_model import with_source_found
from chainlab.training.checkpoint import load_checkpoint


def write(checkpoint: Path, data: Path, draft: Path, config: Config) -> None:
    """Write the network in both precisions, and a manifest with the beams to try on `data`."""
    stored = load_checkpoint(checkpoint)
    network = stored["task"]["network"]
    if source := with_source_found(NetworkSpec(**network), checkpoint.parent).source_file:
        shutil.copyfile(source, draft / "network.py")
        network["name"] = f"network.py:{network['name'].rpartition(':')[2]}"
    entries: dict[str, Any] = write_network(stored, draft, trust_code=True)
    if entries["precision"] != "torch":
        save_model(quantise(load_model(draft / NETWORK)), draft / INT8_NETWORK)
    words = sum(len(line.split()) for line in read_table(data / "text").values())
    ladder = beam_ladder(
        config.decode.model_dump(include={*Beams._fields}, exclude_none=True), words
    )
    entries |= {"front_end": write_front_end(config, draft), **ladder[0]._asdict()}
    entries |= {"lm_weight": STORED_SCALE, "insertion_penalty": 0.0, "ladder": ladder}
    write_manifest(draft, "chain", config.features.sample_rate, **entries)


def choose(draft: Path, trials: list[Path]) -> None:
    """Keep the precision and the beams that the jobs' files of `trials` favour."""
    manifest = read_manifest(draft)
    ladder = [Beams(*each) for each in manifest.pop("ladder")]
    manifest |= choose_search(Bundle(draft, manifest), ladder, map(np.load, trials))
    if (int8 := draft / INT8_NETWORK).exists():
        if manifest["precision"] == "int8":
            save_model(load_model(int8), draft / NETWORK)
        shutil.rmtree(int8.parent)
    write_manifest(draft, **manifest)
    if ladder[1:]:
        print(f"chosen on dev: {', '.join(f'{key} {manifest[key]}' for key in Beams._fields)}")
