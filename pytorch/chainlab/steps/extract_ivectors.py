"""Prepares Kaldi's extraction of i-vectors, and indexes what it wrote."""

from pathlib import Path

from chainlab.data import splitting
from chainlab.features.ivectors import extractor_options
from chainlab.kaldi.scripts import join_scripts
from chainlab.steps.lib.command import main


def divide_speakers(utterances: int, splits: list[Path]) -> None:
    """In each of `splits`, make a speaker of every so many utterances of each speaker."""
    splitting.divide_speakers(utterances, *splits)


def print_options(extractor: str) -> None:
    """Print the config of `ivector-extract-online2`."""
    print(*extractor_options(extractor), sep="\n")


def index(data: Path, scripts: list[Path]) -> None:
    """Write `data/ivector_online.scp` from the jobs' scripts."""
    join_scripts(data / "ivector_online.scp", *scripts)


if __name__ == "__main__":
    main(divide_speakers, print_options, index)
