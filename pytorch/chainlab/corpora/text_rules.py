"""Choosing a corpus's text rules, and finding them again in a work directory."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

from chainlab.config.data import TextConfig
from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.kaldi.tables import iterate_table
from chainlab.text.rules import TextRules, case_of, guess_language

RULES_FILE = "text_rules.json"


def choose_rules(config: TextConfig, known: Collection[str], language: str | None) -> TextRules:
    """`known` is the lexicon, if there is one yet, and `language` what the text seems to be in."""
    case = config.case if config.case != "auto" else case_of(known) if known else "lower"
    if config.rules == 1 and not config.language:
        return TextRules(case, config.punctuation, version=1)
    if config.rules < 3 and language in ("ar", "he"):  # version 2 did not recognise them
        language = None
    return TextRules(case, config.punctuation, config.language or language, max(2, config.rules))


def record_rules(corpus: Path, rules: TextRules) -> None:
    write_text(corpus / RULES_FILE, json.dumps(asdict(rules), indent=1) + "\n")


def corpus_rules(corpus: Path, config: TextConfig, known: Collection[str]) -> TextRules:
    """What stage 0 recorded in `corpus`. Only the custom recipe normalises, and so records."""
    if (record := corpus / RULES_FILE).exists():
        try:
            return TextRules(**json.loads(record.read_bytes()))
        except (ValueError, TypeError):
            raise InputError(record, "is damaged; run stage 0 again with --force") from None
    text = corpus / "train/text"
    rows = iterate_table(text) if text.exists() else ()
    tokens = Counter(token for _, transcript in rows for token in transcript.split())
    return choose_rules(config, known or tokens, guess_language(tokens))
