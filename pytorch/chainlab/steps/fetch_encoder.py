"""Fetches the pretrained encoder, and checks that there is room for its output."""

import shutil
from pathlib import Path

from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.features.registry import configured_encoder
from chainlab.kaldi.tables import read_table
from chainlab.steps.lib.command import main


def fetch(config: Config) -> None:
    """Put the encoder in the cache, unless it is there, and say what it is."""
    if encoder := configured_encoder(config):
        found = encoder.description
        revision = f" at {found.revision[:8]}" if found.revision else ""
        licence = f"licence {found.licence}" if found.licence else "no stated licence"
        print(f"encoder: {found.layers} layers of {found.source}{revision}, {licence}")


def print_digest(config: Config) -> None:
    """Print the hash of the encoder's weights."""
    if encoder := configured_encoder(config):
        print(encoder.description.digest)


def check_disk(data: Path, target: Path, config: Config) -> None:
    """Refuse unless `target` has room for the encoder's output on `data`, at a byte a value."""
    if not (encoder := configured_encoder(config)) or not (data / "utt2dur").exists():
        return
    seconds = sum(map(float, read_table(data / "utt2dur").values()))
    needed, free = seconds * encoder.frames_per_second * encoder.dim, shutil.disk_usage(target).free
    if needed > free:
        raise ChainlabError(
            f"the encoder's output needs about {needed / 1e6:,.0f} MB, and {target} has "
            f"{free / 1e6:,.0f} MB free; make room, or set features.speeds=1.0"
        )


if __name__ == "__main__":
    main(fetch, print_digest, check_disk)
