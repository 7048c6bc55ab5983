"""Gives a data directory's recordings rooms and noises."""

from pathlib import Path

from chainlab.config.schema import Config
from chainlab.data import augmentation
from chainlab.kaldi.data_dir import read_data_dir, write_data_dir
from chainlab.kaldi.tables import read_table, write_table


def augment(source: Path, target: Path, config: Config) -> None:
    """Write `target`: `source`, as the settings under `augment` distort it."""
    clean = read_data_dir(source)
    write_data_dir(target, augmentation.augment(clean, config.augment, config.features.sample_rate))
    if (source / "utt2uniq").exists():
        write_table(target / "utt2uniq", read_table(source / "utt2uniq"))
