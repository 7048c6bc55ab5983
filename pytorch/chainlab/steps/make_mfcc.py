"""Stands in for Kaldi's feature extraction, where that cannot compute the network's frames."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import FULL_SCALE
from chainlab.config.data import FeaturesConfig
from chainlab.config.loading import load_config
from chainlab.config.schema import Config
from chainlab.data.waveforms import read_utterances
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.errors import ChainlabError
from chainlab.features.front_end import Frames, dithered
from chainlab.kaldi.archive import write_matrix
from chainlab.kaldi.tables import iterate_table
from chainlab.steps.lib.gpus import take_gpu
from chainlab.tasks.front_ends import configured_encoder, front_end_for, network_front_end


def fetch_encoder(config: Config) -> None:
    """Put `model.encoder` in the cache, unless it is there, and say what it is."""
    found = _encoder(config).description
    revision = f" at {found.revision[:8]}" if found.revision else ""
    licence = f"licence {found.licence}" if found.licence else "no stated licence"
    print(f"encoder: {found.layers} layers of {found.source}{revision}, {licence}")


def encoder_digest(config: Config) -> str:
    """The hash of the encoder's weights."""
    return _encoder(config).description.digest


def check_disk(data: Path, target: Path, config: Config) -> None:
    """Refuse unless `target` has room for the encoder's output on `data`, at a byte a value."""
    encoder, durations = _encoder(config), data / "utt2dur"
    seconds = sum(float(x) for _, x in iterate_table(durations)) if durations.exists() else 0
    needed, free = seconds * encoder.frames_per_second * encoder.dim, shutil.disk_usage(target).free
    if needed > free:
        raise ChainlabError(
            f"the encoder's output needs about {needed / 1e6:,.0f} MB, and {target} has "
            f"{free / 1e6:,.0f} MB free; make room, or set features.speeds=1.0"
        )


def kaldi_options(features: FeaturesConfig) -> list[str]:
    """The config with which `compute-mfcc-feats` is the network's front end."""
    return [*(front_end_for(features).kaldi_options or ())]


def print_frames(data: Path, settings: Path, job: int, device: str) -> None:
    """Print the frames that the front end in the config `settings` gives, as an archive."""
    config = load_config([settings])
    front_end = network_front_end(config)
    named, heard = tee(read_utterances(data, front_end.sample_rate))
    signals = (dithered(samples.astype("float32") / FULL_SCALE) for _, samples in heard)
    if device != "cpu" and take_gpu(job, "torch"):
        computed = _on_gpu(_encoder(config), signals)
    else:
        computed = front_end.compute(signals)
    for (key, _), frames in zip(named, computed, strict=True):
        write_matrix(sys.stdout.buffer, key, frames)


def _on_gpu(encoder: PretrainedEncoder, signals: Iterable[Signal]) -> Iterator[Frames]:
    import torch

    from chainlab.encoders.batches import BatchedEncoder

    return BatchedEncoder(encoder, torch.device("cuda")).compute(signals)


def _encoder(config: Config) -> PretrainedEncoder:
    if not (encoder := configured_encoder(config)):
        raise ChainlabError("model.encoder is not set")
    return encoder
