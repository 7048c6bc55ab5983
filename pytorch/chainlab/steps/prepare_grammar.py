"""Prepares the words and the language model for decoding."""

from pathlib import Path

from chainlab.lang import language_model, pronouncer
from chainlab.steps.lib.command import main


def add_words(
    corpus: Path, dict_dir: Path, target: Path, extra: Path | None, arpa: Path | None
) -> None:
    """Write the dict directory `target`: `dict_dir`, and the words of `extra` and `arpa`."""
    pronouncer.add_words(corpus, dict_dir, target, extra, arpa)


def write_text(text: Path, lang: Path) -> None:
    """Write the sentences and vocabulary that OpenGrm counts, and print every word's prior."""
    language_model.write_lm_text(text, lang, lang)


def print_arpa(arpa: Path, lang: Path) -> None:
    """Print `arpa` in the plain form that `arpa2fst` needs."""
    language_model.print_arpa(arpa, lang)


if __name__ == "__main__":
    main(add_words, write_text, print_arpa)
