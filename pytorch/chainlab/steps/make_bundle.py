"""Finishes a chain model's bundle, from its draft and from what dev shows."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from chainlab.bundle.manifest import Bundle, read_manifest, write_manifest
from chainlab.bundling.neural_lm import add_neural_lm
from chainlab.bundling.second_pass import add_second_pass
from chainlab.config.schema import Config
from chainlab.corpora.text_rules import corpus_rules
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.pronouncer import Pronouncer, original_lexicon, recorded_source
from chainlab.scoring.grid import Point
from chainlab.tasks.chain.calibrating import calibrate


def write(
    corpus: Path,
    draft: Path,
    data: Path,
    dev_dir: Path,
    lattices: Path,
    bundle: Path,
    threads: int,
    config: Config,
    neural_lm: Path | None = None,
) -> None:
    """Write `bundle`, with the LM weight and penalty that are best in `dev_dir`.

    Confidences and any `neural_lm` are tuned on the draft's `lattices` of `data`, and a second
    pass on its frames.
    """
    settings = read_manifest(draft)
    Bundle(draft, settings).copy_files(bundle)
    rules = corpus_rules(corpus, config.text, read_symbols(bundle / "lang/words.txt"))
    settings |= Point.best_in(dev_dir)._asdict() | _save_pronouncer(corpus, bundle, config)
    settings |= {"punctuation": config.text.punctuation, "text_rules": asdict(rules)}
    unfinished = Bundle(bundle, settings, trust_code=True)
    if neural_lm:
        settings |= add_neural_lm(unfinished, neural_lm, data, lattices, print)
    settings["confidence"] = calibrate(unfinished, data, lattices)
    write_manifest(bundle, **settings | add_second_pass(unfinished, config, data, threads, print))


def _save_pronouncer(corpus: Path, bundle: Path, config: Config) -> dict[str, Any]:
    lexicon = config.lexicon
    original = None if lexicon.lang_dir else original_lexicon(corpus, lexicon.file)
    guesses = bool(config.lm.text) if lexicon.g2p is None else lexicon.g2p
    if not (original and guesses):
        return {"lexicon_source": recorded_source(corpus)}
    return Pronouncer.for_corpus(corpus, Dictionary.read(original), True, lexicon.file).save(bundle)
