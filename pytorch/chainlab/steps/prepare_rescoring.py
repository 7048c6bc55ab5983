"""Prepares the language model that rescores lattices."""

from pathlib import Path

from chainlab.lang.language_model import print_numbered_arpa
from chainlab.steps.lib.command import main


def print_arpa(arpa: Path, lang: Path) -> None:
    """Print `arpa` with `lang`'s numbers for its words, as `arpa-to-const-arpa` needs it."""
    print_numbered_arpa(arpa, lang)


if __name__ == "__main__":
    main(print_arpa)
