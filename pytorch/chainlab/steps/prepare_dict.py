"""Makes a dict directory."""

from pathlib import Path

from chainlab.lang.dictionary import prepare_dict
from chainlab.steps.lib.command import main


def prepare(source: Path, target: Path, text: Path) -> None:
    """Write `target` from a lexicon or dict directory, and report what it lacks of `text`."""
    prepare_dict(source, target, text)


if __name__ == "__main__":
    main(prepare)
