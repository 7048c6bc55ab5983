"""From samples to what a bundle's network takes: normalised frames, and i-vectors."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.bundle.manifest import Bundle
from chainlab.features.front_end import FrontEnd, dithered
from chainlab.features.ivectors import extractor_options
from chainlab.files.text import write_lines
from chainlab.inference.chain.acoustic_model import Features, Matrix
from chainlab.kaldi.archive import read_matrices, write_matrix
from chainlab.kaldi.pipes import Command, run_kaldi


def compute_features(
    bundle: Bundle,
    front_end: FrontEnd,
    cmvn_options: list[str] | None,
    pieces: Mapping[str, Signal],
) -> list[Features]:
    """Each piece counts as a speaker of its own, so none affects another's result."""
    frames = dict(zip(pieces, front_end.compute(map(dithered, pieces.values())), strict=True))
    with bundle.scratch_dir() as folder:
        with (folder / "frames").open("wb") as archive:
            for key, matrix in frames.items():
                write_matrix(archive, key, matrix if len(matrix) else np.zeros((0, 0)))
        if cmvn_options is not None:
            statistics = ["compute-cmvn-stats", "ark:frames", "ark:-"]
            normalise = ["apply-cmvn", *cmvn_options, "ark:-", "ark:frames", "ark:-"]
            frames = _matrices(folder, statistics, normalise)
        ivectors = {}
        if bundle.has("ivector"):
            write_lines(folder / "spk2utt", (f"{key} {key}" for key in pieces))
            options = [*extractor_options("model/ivector"), "--num-threads=1"]
            tables = ("ark:spk2utt", "ark,o,cs:frames", "ark:-")
            online = _matrices(folder, ["ivector-extract-online2", *options, *tables])
            ivectors = {key: rows[-1:] for key, rows in online.items()}  # the last has heard it all
    return [Features(key, frames[key], ivectors.get(key)) for key in pieces]


def _matrices(folder: Path, *commands: Command) -> dict[str, Matrix]:
    return dict(read_matrices(io.BytesIO(run_kaldi(*commands, cwd=folder)), str(commands[-1][0])))
