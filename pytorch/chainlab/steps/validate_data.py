"""Checks data directories."""

from pathlib import Path

from chainlab.data import overlap
from chainlab.steps.lib.command import main


def validate(source: Path, target: Path, sample_rate: int) -> None:
    """Check the audio and transcripts of `source`, and copy those that can be used."""
    from chainlab.data import validation  # only this action waits for the audio libraries

    validation.validate(source, target, sample_rate)


def check_overlap(training: Path, held_out: list[Path]) -> None:
    """Fail if any audio of `training` is also held out."""
    overlap.check(training, *held_out)


if __name__ == "__main__":
    main(validate, check_overlap)
