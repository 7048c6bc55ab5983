"""Copies a data directory at other speeds and volumes."""

from pathlib import Path

from chainlab.data import perturbation
from chainlab.steps.lib.command import main


def perturb(
    source: Path,
    target: Path,
    sample_rate: int,
    min_volume: float,
    max_volume: float,
    speeds: list[float],
) -> None:
    """Write `target`, with a copy of `source` at each of `speeds`."""
    perturbation.perturb(source, target, sample_rate, min_volume, max_volume, *speeds)


if __name__ == "__main__":
    main(perturb)
