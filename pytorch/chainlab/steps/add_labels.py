"""Adds what a teacher labelled to a training set."""

from pathlib import Path

from chainlab.config.schema import Config
from chainlab.corpora import labels
from chainlab.steps.lib.command import main


def combine(source: Path, folder: Path, held_out: list[Path], target: Path, config: Config) -> None:
    """Write `target`: `source`, and those of the labels in `folder` that can be trusted."""
    labels.add_labels(source, folder, held_out, target, config)


if __name__ == "__main__":
    main(combine)
