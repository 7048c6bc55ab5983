"""`english`, the starter model. First use builds a bundle from the package's archive of it.

The archive is the bundle less what can be fetched or compiled: Whisper and the graphs. Its LM is
packed, and its lexicon has marks of stress. local/build_english.sh makes it.
"""

import json
import sys
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

from chainlab.bundle.decoder_writing import PUBLISHED_FILES, write_decoder
from chainlab.bundle.front_end import ENCODER
from chainlab.bundle.graphs import write_graphs
from chainlab.bundle.manifest import Bundle, read_manifest, write_manifest
from chainlab.errors import ChainlabError
from chainlab.features.encoder import Description, Encoder
from chainlab.files.archives import unpack
from chainlab.files.text import read_entries, split_words
from chainlab.lang.directory import with_positions
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.ngram.packing import unpack_model
from chainlab.lang.stress import without_stress
from chainlab.networks.hub import HubError, fetch_files, fetch_weights
from chainlab.networks.quantisation import quantise
from chainlab.networks.session import NETWORK
from chainlab.networks.storage import save_model
from chainlab.networks.whisper_encoder import Weights, whisper_encoder

LM = "lm.npz"
STRESSED_LEXICON = "lang/stressed_lexicon.txt"
"""It stays in the bundle, since the model's own phones, and so its own lexicon, have no stress."""


def build_starter(archive: Path, bundle: Path) -> None:
    """Fill the empty folder `bundle`."""
    _say(f"Preparing the starter model, once, in {bundle}")
    unpack(archive, bundle)
    manifest: dict[str, Any] = read_manifest(bundle) | {
        "second_pass": {}
    }  # the defaults were tuned for it
    _write_whisper(Bundle(bundle, manifest))
    rows = (split_words(line) for _, line in read_entries(bundle / STRESSED_LEXICON))
    plain = sorted({(word, without_stress(phones)) for word, *phones in rows})
    lexicon = [Pronunciation(word, with_positions(phones)) for word, phones in plain]
    write_graphs(bundle, lexicon, unpack_model(bundle / LM), _say)
    (bundle / LM).unlink()
    write_manifest(bundle, **manifest)


def _write_whisper(bundle: Bundle) -> None:
    """Its encoder, and its decoder for the second pass."""
    found = Description.read(bundle.file(ENCODER))
    _say(f"fetching {found.source} from the Hugging Face hub")
    published, weights = _fetch(found)
    _say("converting it to int8")
    config = json.loads((published / "config.json").read_bytes())
    heads, lower = (
        config["encoder_attention_heads"],
        found.lower_outputs(bundle["front_end"]["outputs"]),
    )
    model = whisper_encoder(
        _part(weights, "encoder"), heads, found.layers, lower, ends_in_norm=True
    )
    save_model(quantise(model), file := bundle.path / ENCODER / NETWORK)
    encoder = Encoder(file, bundle["sample_rate"], bundle["front_end"]["dim"])
    write_decoder(published, _part(weights, "decoder"), encoder, bundle.path)


def _part(weights: Weights, name: str) -> Weights:
    return {key.removeprefix(f"model.{name}."): each for key, each in weights.items()}


def _fetch(found: Description) -> tuple[Path, Weights]:
    """The folder of the small files, and the weights, at the revision that it was trained on."""
    assert found.revision, "the archive's encoder is from the hub"
    try:
        published = fetch_files(found.source, *PUBLISHED_FILES, revision=found.revision)
        (weights,) = fetch_weights(found.source, found.revision)
    except HubError as error:
        raise ChainlabError(
            f"the starter model needs {found.source}, and the Hugging Face hub did not give it "
            f"({error}). Check the network. Or on a machine that has one, run `chainlab export "
            "--format bundle english DIR`, and name a copy of DIR here."
        ) from None
    return published, load_file(weights)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
