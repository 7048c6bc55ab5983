"""Feeds Kaldi's feature extraction or stands in for it, and indexes the result.

The actions import what is slow to load themselves, since each needs other parts.
"""

import shutil
import sys
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING

from chainlab.errors import ChainlabError
from chainlab.kaldi.commands import check_options
from chainlab.kaldi.scripts import index_features, join_scripts
from chainlab.kaldi.tables import read_table
from chainlab.steps.lib.command import main

if TYPE_CHECKING:
    from chainlab.config.schema import Config
    from chainlab.encoders.pretrained import PretrainedEncoder


def fetch_encoder(config: "Config") -> None:
    """Put `model.encoder` in the cache, unless it is there, and say what it is."""
    found = _encoder(config).description
    revision = f" at {found.revision[:8]}" if found.revision else ""
    licence = f"licence {found.licence}" if found.licence else "no stated licence"
    print(f"encoder: {found.layers} layers of {found.source}{revision}, {licence}")


def print_encoder_digest(config: "Config") -> None:
    """Print the hash of the encoder's weights."""
    print(_encoder(config).description.digest)


def check_disk(data: Path, target: Path, config: "Config") -> None:
    """Refuse unless `target` has room for the encoder's output on `data`, at a byte a value."""
    encoder, durations = _encoder(config), data / "utt2dur"
    seconds = sum(map(float, read_table(durations).values())) if durations.exists() else 0
    needed, free = seconds * encoder.frames_per_second * encoder.dim, shutil.disk_usage(target).free
    if needed > free:
        raise ChainlabError(
            f"the encoder's output needs about {needed / 1e6:,.0f} MB, and {target} has "
            f"{free / 1e6:,.0f} MB free; make room, or set features.speeds=1.0"
        )


def check_config(path: Path) -> None:
    """Refuse a config for `compute-mfcc-feats` that could run a command, unless code is trusted."""
    check_options(path)


def print_kaldi_options(config: "Config") -> None:
    """Print the config with which `compute-mfcc-feats` is the network's front end."""
    from chainlab.tasks.front_ends import front_end_for

    print(*front_end_for(config.features).kaldi_options or (), sep="\n")


def print_frames(data: Path, settings: Path) -> None:
    """Print the frames that the front end in the config `settings` gives, as an archive."""
    from chainlab.audio.reading import FULL_SCALE
    from chainlab.audio.waveforms import read_utterances
    from chainlab.config.loading import load_config
    from chainlab.features.front_end import dithered
    from chainlab.kaldi.archive import write_matrix
    from chainlab.tasks.front_ends import network_front_end

    front_end = network_front_end(load_config([settings]))
    named, heard = tee(read_utterances(data, front_end.sample_rate))
    signals = (dithered(samples.astype("float32") / FULL_SCALE) for _, samples in heard)
    for (key, _), frames in zip(named, front_end.compute(signals), strict=True):
        write_matrix(sys.stdout.buffer, key, frames)


def print_audio(data: Path, sample_rate: int) -> None:
    """Print each utterance of `data`, as an archive of WAV files."""
    from chainlab.audio.waveforms import write_wav_archive

    write_wav_archive(data, sample_rate)


def index(data: Path, scripts: list[Path]) -> None:
    """Write `data/feats.scp` from the jobs' scripts."""
    index_features(data, *scripts)


def index_statistics(data: Path, script: Path) -> None:
    """Write `data/cmvn.scp` from Kaldi's `script`."""
    join_scripts(data / "cmvn.scp", script)


def _encoder(config: "Config") -> "PretrainedEncoder":
    from chainlab.tasks.front_ends import configured_encoder

    if not (encoder := configured_encoder(config)):
        raise ChainlabError("model.encoder is not set")
    return encoder


if __name__ == "__main__":
    main(
        fetch_encoder,
        print_encoder_digest,
        check_disk,
        check_config,
        print_kaldi_options,
        print_frames,
        print_audio,
        index,
        index_statistics,
    )
