"""Adds further corpora to a training set."""

from pathlib import Path

from chainlab.config.schema import Config
from chainlab.corpora.combining import add_corpora
from chainlab.steps.lib.command import main


def print_corpora(config: Config) -> None:
    """Print `corpus.extra_dirs`, each ended by a zero byte, as a path may hold spaces."""
    for path in config.corpus.extra_dirs:
        print(path, end="\0")


def combine(source: Path, target: Path, config: Config) -> None:
    """Write `target`: `source`, and the training parts of `corpus.extra_dirs`."""
    add_corpora(source, target, config.corpus.extra_dirs, config.text)


if __name__ == "__main__":
    main(print_corpora, combine)
