"""Feeds Kaldi's feature extraction or stands in for it, and indexes the result.

The actions import what is slow to load themselves, since each needs other parts.
"""

import sys
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING

from chainlab.kaldi.scripts import index_features, join_scripts
from chainlab.steps.lib.command import main

if TYPE_CHECKING:
    from chainlab.config.schema import Config


def print_kaldi_options(config: "Config") -> None:
    """Print the config with which `compute-mfcc-feats` is the network's front end."""
    from chainlab.features.registry import front_end_for

    print(*front_end_for(config.features).kaldi_options or (), sep="\n")


def print_frames(data: Path, settings: Path) -> None:
    """Print the frames that the front end in the config `settings` gives, as an archive."""
    from chainlab.audio.reading import FULL_SCALE
    from chainlab.config.loading import load_config
    from chainlab.data.waveforms import read_utterances
    from chainlab.features.front_end import dithered
    from chainlab.features.registry import network_front_end
    from chainlab.kaldi.archive import write_matrix

    front_end = network_front_end(load_config([settings]))
    named, heard = tee(read_utterances(data, front_end.sample_rate))
    signals = (dithered(samples.astype("float32") / FULL_SCALE) for _, samples in heard)
    for (key, _), frames in zip(named, front_end.compute(signals), strict=True):
        write_matrix(sys.stdout.buffer, key, frames)


def print_audio(data: Path, sample_rate: int) -> None:
    """Print each utterance of `data`, as an archive of WAV files."""
    from chainlab.data.waveforms import write_wav_archive

    write_wav_archive(data, sample_rate)


def index(data: Path, scripts: list[Path]) -> None:
    """Write `data/feats.scp` from the jobs' scripts."""
    index_features(data, *scripts)


def index_statistics(data: Path, script: Path) -> None:
    """Write `data/cmvn.scp` from Kaldi's `script`."""
    join_scripts(data / "cmvn.scp", script)


if __name__ == "__main__":
    main(print_kaldi_options, print_frames, print_audio, index, index_statistics)
