"""Stage 0 for Asterisk's prompts."""

from pathlib import Path

from chainlab.corpora import prompts
from chainlab.steps.lib.command import main


def prepare(target: Path, source: Path | None = None) -> None:
    """Write the corpus in `target`. It is fetched, unless `source` holds it."""
    prompts.prepare(target, source)


if __name__ == "__main__":
    main(prepare)
