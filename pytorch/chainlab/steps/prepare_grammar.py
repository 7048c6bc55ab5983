"""Prepares the words and the language model for decoding."""

import sys
from pathlib import Path

from chainlab.config.schema import Config
from chainlab.lang.lm.arpa import check_arpa, plain_lines
from chainlab.lang.lm.symbols import read_vocabulary
from chainlab.lang_building import new_words
from chainlab.lang_building.opengrm import write_lm_text
from chainlab.lang_building.privacy import choose_min_count
from chainlab.steps.lib.command import main
from chainlab.steps.lib.events import announce, show_progress


def add_words(corpus: Path, dict_dir: Path, lang: Path, arpa: Path | None, config: Config) -> None:
    """Write `lang/dict`: `dict_dir`, `lexicon.extra_words` and the words of `arpa`."""
    new_words.add_words(corpus, dict_dir, lang, arpa, config.lexicon)


def write_text(text: Path, lang: Path) -> None:
    """Write the sentences and vocabulary that OpenGrm counts, and print every word's prior."""
    write_lm_text(text, lang, lang)


def print_arpa(arpa: Path, lang: Path) -> None:
    """Print `arpa` in the plain form that `arpa2fst` needs."""
    check_arpa(arpa, read_vocabulary(lang))
    sys.stdout.writelines(f"{line}\n" for line in plain_lines(arpa))


def check_texts(config: Config) -> None:
    """Refuse an `lm.text` that is missing, empty or binary."""
    from chainlab.lang_building.sources import text_files  # as in `estimate`

    for path in config.lm.text:
        text_files(path)


def print_texts(config: Config) -> None:
    """Print the paths of `lm.text`, each ended by a NUL."""
    sys.stdout.writelines(f"{path}\0" for path in config.lm.text)


def print_min_count(data: Path, config: Config) -> None:
    """Print how often an n-gram must occur in the text of `data` to be in the LM."""
    print(choose_min_count(data, config.lm.min_count))


def estimate(corpus: Path, text: Path, lang: Path, config: Config) -> None:
    """Estimate the LM of `text` and `lm.text`, and add their words to `lang/dict` if it exists."""
    from chainlab.lang_building.builder import LmBuilder  # the other actions start without NumPy

    LmBuilder(corpus, lang, config, show_progress).write(text)


def remark(data: Path, lm_dir: Path, config: Config) -> None:
    """Say, at the end of a run, what spoils the error rates on `data`, or leaks from the LM."""
    from chainlab.lang_building import remarks  # as in `estimate`

    lm, lang_dir, lines = config.lm, config.lexicon.lang_dir, list[str]()
    is_given = lm.arpa or lm.from_corpus or (lang_dir and (lang_dir / "G.fst").exists())
    if (lm.text or not is_given) and (lm_dir / "lm.arpa").exists():
        min_count = choose_min_count(data / "train", lm.min_count)
        lines += remarks.transcript_remarks(data, lm_dir, min_count)
    if config.task_rules.needs_lexicon:
        lines += remarks.vocabulary_remarks(data / "dev/text", lm_dir, has_text=bool(lm.text))
    for line in lines:
        announce("line", line, otherwise=line)


if __name__ == "__main__":
    main(
        add_words,
        write_text,
        print_arpa,
        check_texts,
        print_texts,
        print_min_count,
        estimate,
        remark,
    )
