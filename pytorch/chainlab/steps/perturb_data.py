"""Copies a data directory at other speeds and volumes."""

from pathlib import Path

from chainlab.config.schema import Config
from chainlab.data import perturbation
from chainlab.data.augmentation import sounds_in
from chainlab.steps.lib.command import main


def perturb(
    source: Path,
    target: Path,
    sample_rate: int,
    min_volume: float,
    max_volume: float,
    speeds: list[float],
    config: Config,
) -> None:
    """Write `target`, with a copy of `source` at each of `speeds`, and any noise alone."""
    share = config.augment.noise_alone_share
    noises = sounds_in(config.augment.noise_dir) if share else []
    perturbation.perturb(
        source,
        target,
        sample_rate,
        min_volume,
        max_volume,
        *speeds,
        noises=noises,
        noise_share=share,
    )


if __name__ == "__main__":
    main(perturb)
