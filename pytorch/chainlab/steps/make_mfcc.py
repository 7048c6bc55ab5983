"""Feeds Kaldi's feature extraction, and indexes what it wrote."""

from pathlib import Path

from chainlab.kaldi.scripts import index_features, join_scripts
from chainlab.steps.lib.command import main


def print_audio(data: Path, sample_rate: int) -> None:
    """Print each utterance of `data`, as an archive of WAV files."""
    from chainlab.data.waveforms import write_wav_archive  # slow, and only this action needs it

    write_wav_archive(data, sample_rate)


def index(data: Path, scripts: list[Path]) -> None:
    """Write `data/feats.scp` from the jobs' scripts."""
    index_features(data, *scripts)


def index_statistics(data: Path, script: Path) -> None:
    """Write `data/cmvn.scp` from Kaldi's `script`."""
    join_scripts(data / "cmvn.scp", script)


if __name__ == "__main__":
    main(print_audio, index, index_statistics)
