"""Writes the network and the manifest of a CTC model's bundle."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from chainlab.bundle.manifest import write_manifest
from chainlab.bundling.front_end import write_front_end
from chainlab.bundling.network import choose_precision, write_network
from chainlab.config.schema import Config
from chainlab.corpora.text_rules import corpus_rules
from chainlab.lang.lm.bundled import UNIT_LM
from chainlab.lang.lm.unit_table import write_unit_lm
from chainlab.networks.session import NETWORK, Network
from chainlab.recognition.ctc.engine import log_probabilities
from chainlab.recognition.ctc.outputs import CtcOutputs
from chainlab.recognition.ctc.paths import greedy_search
from chainlab.scoring.error_rate import count_errors
from chainlab.scoring.grid import Point
from chainlab.tasks.ctc.examples import read_examples
from chainlab.training.checkpoint import load_checkpoint

_MAX_UTTERANCES = 1000


def write(
    checkpoint: Path,
    dev_dir: Path,
    bundle: Path,
    beam_size: int,
    config: Config,
    corpus: Path,
    data: Path,
    arpa: Path | None = None,
) -> None:
    """Write them in `bundle`, with the LM weight that is best in `dev_dir`.

    The network's precision is chosen on the stored features of `data`. `arpa` is the units' LM.
    """
    stored = load_checkpoint(checkpoint)
    search: dict[str, Any] = {"beam_size": beam_size, "lm_weight": Point.best_in(dev_dir).lm_weight}
    search |= write_network(stored, bundle, trust_code=False)
    outputs = CtcOutputs(**search["network"])
    if arpa:
        write_unit_lm(arpa, outputs.units, bundle / UNIT_LM)
    search["precision"] = choose_precision(bundle, partial(_error_rate, bundle, outputs, data))
    if stored["task"].get("encoder_dim"):
        search["front_end"] = write_front_end(config, bundle)
    search["text_rules"] = asdict(corpus_rules(corpus, config.text, ()))
    write_manifest(bundle, "ctc", stored["task"]["sample_rate"], **search)


def _error_rate(bundle: Path, outputs: CtcOutputs, data: Path) -> float:
    """Of the units, by greedy search."""
    network, examples = Network(bundle / NETWORK), read_examples(data, outputs.tokeniser)
    examples, heard = examples[:: -(-len(examples) // _MAX_UTTERANCES)], {}
    for example in examples:
        path = greedy_search(log_probabilities(network, example.read().numpy()))
        heard[example.key] = [outputs.units[each.unit] for each in path]
    return count_errors({each.key: each.units for each in examples}, heard).rate
