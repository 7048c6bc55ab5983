"""`english`, the starter model. The package has a seed of it, from which first use builds a bundle.

The seed is the bundle less what can be fetched or compiled: the encoder, the graphs and the G2P
model. Its LM is packed. local/build_english.sh makes it.
"""

import json
import sys
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

from chainlab.bundle.front_end import ENCODER
from chainlab.bundle.graphs import write_graphs
from chainlab.bundle.manifest import read_manifest, write_manifest
from chainlab.errors import ChainlabError
from chainlab.features.encoder import Description
from chainlab.files.archives import unpack
from chainlab.files.text import read_entries, split_words
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.ngram.packing import unpack_model
from chainlab.networks.hub import HubError, fetch_files, fetch_weights
from chainlab.networks.quantisation import quantise
from chainlab.networks.session import NETWORK
from chainlab.networks.storage import save_model
from chainlab.networks.whisper_encoder import whisper_encoder

LEXICON, LM = "lexicon.txt", "lm.npz"


def build_starter(seed: Path, bundle: Path) -> None:
    """Fill the empty folder `bundle`."""
    _say(f"Preparing the starter model, once, in {bundle}")
    unpack(seed, bundle)
    manifest = read_manifest(bundle)
    _write_encoder(bundle / ENCODER, manifest["front_end"]["outputs"])
    rows = (split_words(line) for _, line in read_entries(bundle / LEXICON))
    lexicon = [Pronunciation(word, tuple(phones)) for word, *phones in rows]
    write_graphs(bundle, lexicon, unpack_model(bundle / LM), _say)
    for name in (LEXICON, LM):
        (bundle / name).unlink()
    write_manifest(bundle, **manifest)


def _write_encoder(folder: Path, outputs: int) -> None:
    found = Description.read(folder)
    config, weights = _fetch(found)
    _say("converting the encoder")
    own = {name.removeprefix("model.encoder."): each for name, each in weights.items()}
    heads, lower = config["encoder_attention_heads"], found.lower_outputs(outputs)
    model = whisper_encoder(own, heads, found.layers, lower, ends_in_norm=True)
    save_model(quantise(model), folder / NETWORK)


def _fetch(found: Description) -> tuple[dict[str, Any], dict[str, Any]]:
    """The config and the weights of the very revision that the model was trained on."""
    assert found.revision, "the seed's encoder is from the hub"
    try:
        config = fetch_files(found.source, "config.json", revision=found.revision) / "config.json"
        (weights,) = fetch_weights(found.source, found.revision)
    except HubError as error:
        raise ChainlabError(
            f"the starter model needs {found.source}, and the Hugging Face hub did not give it "
            f"({error}). Check the network. Or on a machine that has one, run `chainlab export "
            "--format bundle english DIR`, and name a copy of DIR here."
        ) from None
    return json.loads(config.read_bytes()), load_file(weights)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
