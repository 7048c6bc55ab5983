"""Trains the neural LM that may rescore a chain model's results."""

from pathlib import Path

from chainlab.config.schema import Config
from chainlab.corpora.text_rules import corpus_rules
from chainlab.lang.lm.symbols import has_subwords, read_vocabulary
from chainlab.lang.lm.texts import Text
from chainlab.lang_building.leakage import without_held_out
from chainlab.lang_building.sources import iterate_transcripts, read_held_out, read_texts
from chainlab.steps.lib.events import show_progress
from chainlab.text.normalisation import Normaliser


def is_called_for(lang: Path, config: Config) -> bool:
    """By the settings, and by whether the decoding `lang` has needed subword units."""
    if config.lm.neural == "auto":
        return bool(config.lm.text) and (lang / "words.txt").exists() and has_subwords(lang)
    return config.lm.neural and bool(config.lm.text)


def train(corpus: Path, data: Path, lang: Path, target: Path, config: Config) -> None:
    """On `lm.text` alone, since a network might give private transcripts back."""
    from chainlab.lang_building.neural_lm import train_neural_lm  # it needs torch

    known = read_vocabulary(lang)
    normalise = Normaliser(corpus_rules(corpus, config.text, known), known)
    training = Text.of("training", iterate_transcripts(data / "text"))
    texts = read_texts(config.lm, normalise, show_progress)
    texts = without_held_out(texts, read_held_out(corpus), training, lambda _: None)
    train_neural_lm(texts, target, show_progress)
