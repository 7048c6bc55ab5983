"""From samples to what a bundle's network takes, through Kaldi's programs."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import FULL_SCALE, encode_wav, to_integers
from chainlab.bundle.manifest import Bundle
from chainlab.features.ivectors import extractor_options
from chainlab.files.text import write_lines
from chainlab.inference.chain.acoustic_model import Features, Matrix
from chainlab.kaldi.archive import read_matrices
from chainlab.kaldi.pipes import Command, kaldi_pipe, run_kaldi


def compute_features(
    bundle: Bundle, cmvn_options: list[str] | None, pieces: Mapping[str, Signal]
) -> list[Features]:
    """Each piece counts as a speaker of its own, so none affects another's result."""
    with bundle.workshop() as folder:
        mfcc = ["compute-mfcc-feats", "--config=model/mfcc.conf", "--dither=0", "ark:-", "ark:mfcc"]
        with kaldi_pipe("to", mfcc, cwd=folder) as stream:
            for key, samples in pieces.items():
                wav = encode_wav(to_integers(_dithered(samples)), bundle["sample_rate"])
                stream.write(f"{key} ".encode() + wav)
        if cmvn_options is None:
            frames = _matrices(folder, ["copy-feats", "ark:mfcc", "ark:-"])
        else:
            statistics = ["compute-cmvn-stats", "ark:mfcc", "ark:-"]
            normalise = ["apply-cmvn", *cmvn_options, "ark:-", "ark:mfcc", "ark:-"]
            frames = _matrices(folder, statistics, normalise)
        ivectors = {}
        if bundle.has("ivector"):
            write_lines(folder / "spk2utt", (f"{key} {key}" for key in pieces))
            options = [*extractor_options("model/ivector"), "--num-threads=1"]
            tables = ("ark:spk2utt", "ark,o,cs:mfcc", "ark:-")
            online = _matrices(folder, ["ivector-extract-online2", *options, *tables])
            ivectors = {key: rows[-1:] for key, rows in online.items()}  # the last has heard it all
    return [Features(key, frames[key], ivectors.get(key)) for key in pieces]


def _dithered(samples: Signal) -> Signal:
    """As Kaldi would, but its noise depends on what the same process has read before."""
    return samples + np.random.default_rng(0).standard_normal(len(samples), np.float32) / FULL_SCALE


def _matrices(folder: Path, *commands: Command) -> dict[str, Matrix]:
    return dict(read_matrices(io.BytesIO(run_kaldi(*commands, cwd=folder)), str(commands[-1][0])))
