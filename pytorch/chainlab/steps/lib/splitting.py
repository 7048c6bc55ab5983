"""Divides a data directory among a step's jobs."""

from pathlib import Path

from chainlab.data import splitting
from chainlab.steps.lib.command import main


def split(data: Path, target: Path, jobs: int, lang: Path | None, limit: int | None) -> None:
    """Write the data directories `target/1` ... `target/N`, and print N."""
    splitting.split(data, target, jobs, lang, limit)


if __name__ == "__main__":
    main(split)
