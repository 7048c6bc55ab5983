"""What the steps of stages 0 and 2 call, where they need a whole section of the config."""

from pathlib import Path

from chainlab.corpora import combining
from chainlab.corpora.custom import preparation
from chainlab.data import augmentation
from chainlab.kaldi.data_dir import read_data_dir, write_data_dir
from chainlab.kaldi.tables import read_table, write_table
from chainlab.steps.lib.settings import step_config


def prepare_custom(target: Path, *flags: str) -> None:
    preparation.prepare(target, step_config(flags))


def print_extra_dirs(*flags: str) -> None:
    for path in step_config(flags).corpus.extra_dirs:
        print(path, end="\0")


def add_corpora(source: Path, target: Path, *flags: str) -> None:
    config = step_config(flags)
    combining.add_corpora(source, target, config.corpus.extra_dirs, config.text)


def augment(source: Path, target: Path, *flags: str) -> None:
    config, clean = step_config(flags), read_data_dir(source)
    write_data_dir(target, augmentation.augment(clean, config.augment, config.features.sample_rate))
    if (source / "utt2uniq").exists():
        write_table(target / "utt2uniq", read_table(source / "utt2uniq"))
