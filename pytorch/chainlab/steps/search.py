"""The jobs that search a data directory's stored features, as a bundle does for its users."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.manifest import Bundle, read_manifest
from chainlab.bundling.search_tuning import count_trial_errors
from chainlab.recognition.chain.decoder import LmDecoder
from chainlab.search.lattice_archive import write_lattice
from chainlab.search.token_passing import Beams
from chainlab.tasks.chain.stored_features import stored_utterances


def print_lattices(model: Path, data: Path) -> None:
    """Print each utterance's rescored lattice, as an archive."""
    bundle = _own_bundle(model)
    acoustics, decoder = Acoustics(bundle, "cpu"), LmDecoder(bundle)
    for key, _, frames in stored_utterances(data):
        search = decoder.search()
        search.advance(acoustics.scores_of_frames(frames))
        write_lattice(sys.stdout.buffer, key, decoder.rescored(search.lattice(), decoder.beams))


def run_trials(draft: Path, data: Path, metric: str) -> None:
    """Write `data/trials.npz`: the errors of each search that the draft's manifest lists."""
    bundle = _own_bundle(draft)
    ladder = [Beams(*each) for each in bundle["ladder"]]
    counts: dict[str, Any] = count_trial_errors(bundle, data, ladder, metric)
    np.savez(data / "trials.npz", **counts)


def _own_bundle(folder: Path) -> Bundle:
    return Bundle(folder, read_manifest(folder), trust_code=True)
