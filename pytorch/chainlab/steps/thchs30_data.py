"""Stage 0 for THCHS-30."""

from pathlib import Path

from chainlab.corpora import thchs30
from chainlab.steps.lib.command import main


def prepare(target: Path, units: str, source: Path | None = None) -> None:
    """Write the corpus in `target`, for `units`. It is fetched, unless `source` holds it."""
    thchs30.prepare(target, units, source)


if __name__ == "__main__":
    main(prepare)
