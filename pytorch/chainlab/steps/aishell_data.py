"""Stage 0 for AISHELL-1."""

from pathlib import Path

from chainlab.corpora import aishell
from chainlab.steps.lib.command import main


def prepare(target: Path, source: Path | None = None) -> None:
    """Write the corpus in `target`. It is fetched, unless `source` holds it."""
    aishell.prepare(target, source)


if __name__ == "__main__":
    main(prepare)
