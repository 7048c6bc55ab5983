"""Stage 0 for the Mandarin words."""

from pathlib import Path

from chainlab.corpora import mandarin_words
from chainlab.steps.lib.command import main


def prepare(target: Path, source: Path | None = None) -> None:
    """Write the corpus in `target`. It is fetched, unless `source` holds it."""
    mandarin_words.prepare(target, source)


if __name__ == "__main__":
    main(prepare)
