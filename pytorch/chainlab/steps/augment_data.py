"""Gives a data directory's recordings rooms and noises."""

from pathlib import Path

from chainlab.config.schema import Config
from chainlab.data import augmentation
from chainlab.kaldi.data_dir import iterate_data_dir, write_data_dir
from chainlab.kaldi.tables import load_table, write_rows


def augment(source: Path, target: Path, config: Config) -> None:
    """Write `target`: `source`, as the settings under `augment` distort it."""
    clean = iterate_data_dir(source)
    write_data_dir(target, augmentation.augment(clean, config.augment, config.features.sample_rate))
    if (source / "utt2uniq").exists():
        write_rows(target / "utt2uniq", load_table(source / "utt2uniq").items())
