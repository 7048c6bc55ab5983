"""Stage 0 for Mini LibriSpeech."""

from pathlib import Path

from chainlab.corpora import mini_librispeech
from chainlab.steps.lib.command import main


def prepare(target: Path, source: Path | None = None) -> None:
    """Write the corpus in `target`. It is fetched, unless `source` holds it."""
    mini_librispeech.prepare(target, source)


if __name__ == "__main__":
    main(prepare)
