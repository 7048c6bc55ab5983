"""Writes the network and the manifest of a chain model's bundle."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from chainlab.bundle.manifest import Bundle, write_manifest
from chainlab.bundling.front_end import write_front_end
from chainlab.bundling.network import choose_precision, write_network
from chainlab.bundling.second_pass import add_second_pass
from chainlab.config.schema import Config
from chainlab.corpora.text_rules import corpus_rules
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.pronouncer import Pronouncer, original_lexicon, recorded_source
from chainlab.models.registry import NetworkSpec
from chainlab.scoring.grid import Point
from chainlab.search.decoding_graph import is_rescored
from chainlab.tasks.chain.acoustic_model import with_source_found
from chainlab.tasks.chain.calibrating import DevTrial, try_on_dev
from chainlab.tasks.chain.first_pass import tune_first_pass
from chainlab.training.checkpoint import load_checkpoint


def write(
    corpus: Path, checkpoint: Path, data: Path, dev_dir: Path, bundle: Path, config: Config
) -> None:
    """Write them in `bundle`, with the LM weight and penalty that are best in `dev_dir`.

    The network's precision, the confidences and any second pass are tuned on `data`.
    """
    stored = load_checkpoint(checkpoint)
    network = stored["task"]["network"]
    if source := with_source_found(NetworkSpec(**network), checkpoint.parent).source_file:
        shutil.copyfile(source, bundle / "network.py")
        network["name"] = f"network.py:{network['name'].rpartition(':')[2]}"
    settings: dict[str, Any] = dict(
        task="chain",
        sample_rate=config.features.sample_rate,
        **write_network(stored, bundle, trust_code=True),
        front_end=write_front_end(config, bundle),
        **Point.best_in(dev_dir)._asdict(),
        **config.decode.model_dump(include={"beam", "lattice_beam", "max_active"}),
        **_save_pronouncer(corpus, bundle, config),
        punctuation=config.text.punctuation,
        text_rules=asdict(
            corpus_rules(corpus, config.text, read_symbols(bundle / "lang/words.txt"))
        ),
    )
    draft, trials = Bundle(bundle, settings, trust_code=True), list[DevTrial]()

    def error_rate() -> float:
        trials.append(try_on_dev(draft, data))
        return trials[-1].error_rate

    if settings["precision"] == "torch":
        error_rate()
    else:
        settings["precision"] = choose_precision(bundle, error_rate)
    kept = trials[-1] if settings["precision"] == "int8" else trials[0]
    if is_rescored(draft) and draft.has("mfcc.conf"):  # Vosk can run it, without that LM
        settings["first_pass"] = tune_first_pass(draft, data, config.decode.metric)._asdict()
    settings["confidence"] = kept.confidence
    write_manifest(bundle, **settings | add_second_pass(draft, config, data, print))


def _save_pronouncer(corpus: Path, bundle: Path, config: Config) -> dict[str, Any]:
    lexicon = config.lexicon
    original = None if lexicon.lang_dir else original_lexicon(corpus, lexicon.file)
    guesses = bool(config.lm.text) if lexicon.g2p is None else lexicon.g2p
    if not (original and guesses):
        return {"lexicon_source": recorded_source(corpus)}
    return Pronouncer.for_corpus(corpus, Dictionary.read(original), True, lexicon.file).save(bundle)
