"""Writes the network and the manifest of a chain model's bundle."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.front_end import write_front_end
from chainlab.bundle.manifest import Bundle, write_manifest
from chainlab.bundle.network import write_network
from chainlab.config.schema import Config
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.pronouncer import Pronouncer, original_lexicon, recorded_source
from chainlab.models.registry import NetworkSpec
from chainlab.scoring.grid import Point
from chainlab.steps.lib.command import main
from chainlab.tasks.chain.calibrating import calibrate
from chainlab.text.stored_rules import corpus_rules


def write(
    corpus: Path, checkpoint: Path, data: Path, dev_dir: Path, bundle: Path, config: Config
) -> None:
    """Write them in `bundle`, with the LM weight and penalty that are best in `dev_dir`.

    Confidences are calibrated on `data`.
    """
    stored = load_checkpoint(checkpoint)
    network = stored["task"]["network"]
    if source := NetworkSpec(**network).source_file:
        shutil.copyfile(source, bundle / "network.py")
        network["name"] = f"network.py:{network['name'].rpartition(':')[2]}"
    write_network(stored, bundle)
    settings: dict[str, Any] = dict(
        task="chain",
        sample_rate=config.features.sample_rate,
        front_end=write_front_end(config, bundle),
        **Point.best_in(dev_dir)._asdict(),
        **config.decode.model_dump(include={"beam", "lattice_beam", "max_active"}),
        **_save_pronouncer(corpus, bundle, config),
        punctuation=config.text.punctuation,
        text_rules=asdict(
            corpus_rules(corpus, config.text, read_symbols(bundle / "lang/words.txt"))
        ),
    )
    write_manifest(bundle, **settings, confidence=calibrate(Bundle(bundle, settings), data))


def _save_pronouncer(corpus: Path, bundle: Path, config: Config) -> dict[str, Any]:
    lexicon = config.lexicon
    original = None if lexicon.lang_dir else original_lexicon(corpus, lexicon.file)
    guesses = bool(config.lm.text) if lexicon.g2p is None else lexicon.g2p
    if not (original and guesses):
        return {"lexicon_source": recorded_source(corpus)}
    return Pronouncer.for_corpus(corpus, Dictionary.read(original), True, lexicon.file).save(bundle)


if __name__ == "__main__":
    main(write)
