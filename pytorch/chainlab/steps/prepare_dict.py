"""Makes a dict directory."""

from pathlib import Path

from chainlab.config.schema import Config
from chainlab.lang_building.new_words import prepare_dict
from chainlab.steps.lib.command import main


def prepare(corpus: Path, source: Path, target: Path, text: Path, config: Config) -> None:
    """Write `target` from a lexicon or dict directory, with the words of `text` guessed."""
    prepare_dict(corpus, source, target, text, config.lexicon)


if __name__ == "__main__":
    main(prepare)
