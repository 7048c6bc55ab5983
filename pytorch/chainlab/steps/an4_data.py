"""Stage 0 for AN4."""

from pathlib import Path

from chainlab.corpora import an4
from chainlab.steps.lib.command import main


def prepare(target: Path, source: Path | None = None) -> None:
    """Write the corpus in `target`. It is fetched, unless `source` holds it."""
    an4.prepare(target, source)


if __name__ == "__main__":
    main(prepare)
