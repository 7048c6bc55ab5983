"""Stage 0 for the user's own corpus."""

from pathlib import Path

from chainlab.config.schema import Config
from chainlab.corpora.custom import preparation
from chainlab.steps.lib.command import main


def prepare(target: Path, config: Config) -> None:
    """Write the sets of `corpus.dir` in `target`, and a lexicon unless the user has one."""
    preparation.prepare(target, config)


if __name__ == "__main__":
    main(prepare)
