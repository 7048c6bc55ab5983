"""Prepares the words and the language model for decoding."""

import sys
from pathlib import Path

from chainlab.config.schema import Config
from chainlab.lang.lm.arpa import check_arpa, plain_lines
from chainlab.lang.lm.symbols import read_vocabulary
from chainlab.lang_building import remarks
from chainlab.lang_building.advice import advice
from chainlab.lang_building.builder import LmBuilder
from chainlab.lang_building.privacy import choose_min_count
from chainlab.lang_building.sources import text_files
from chainlab.steps.lib.events import announce, show_progress


def print_arpa(arpa: Path, lang: Path) -> None:
    """Print `arpa` in the plain form that `arpa2fst` needs."""
    check_arpa(arpa, read_vocabulary(lang))
    sys.stdout.writelines(f"{line}\n" for line in plain_lines(arpa))


def check_texts(config: Config) -> None:
    """Refuse an `lm.text` that is missing, empty or binary."""
    for path in config.lm.text:
        text_files(path)


def estimate(corpus: Path, text: Path, lang: Path, config: Config) -> None:
    """Estimate the LM of `text` and `lm.text`, and add their words to `lang/dict` if it exists."""
    LmBuilder(corpus, lang, config, show_progress).write(text)


def remark(data: Path, lm_dir: Path, config: Config) -> None:
    """Say, at the end of a run, what spoils the error rates on `data` or leaks, and what helps."""
    lm, lang_dir, lines = config.lm, config.lexicon.lang_dir, list[str]()
    is_given = lm.arpa or lm.from_corpus or (lang_dir and (lang_dir / "G.fst").exists())
    if (lm.text or not is_given) and (lm_dir / "lm.arpa").exists():
        min_count = choose_min_count(data / "train", lm.min_count)
        lines += remarks.transcript_remarks(data, lm_dir, min_count)
    if config.task_rules.needs_lexicon:
        lines += filter(None, [advice(data, lm_dir, config)])
    for line in lines:
        announce("line", line, otherwise=line)
