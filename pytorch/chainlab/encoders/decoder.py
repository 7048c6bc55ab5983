"""Finds the decoder that belongs to a Whisper encoder."""

import json
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file

from chainlab.bundle.decoder_writing import PUBLISHED_FILES
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.encoders.store import CONFIG
from chainlab.errors import ChainlabError
from chainlab.networks.hub import HubError, fetch_files, fetch_weights, weights_in
from chainlab.networks.whisper_encoder import Weights


class PublishedDecoder(NamedTuple):
    folder: Path
    weights: Weights


class NoDecoder(ChainlabError):
    """Why an encoder has no decoder that could read its frames."""


def published_decoder(name: str, encoder: PretrainedEncoder) -> PublishedDecoder:
    """`name` is the folder, or the model on the hub, that `encoder` came from."""
    found = encoder.description
    if json.loads((encoder.folder / CONFIG).read_bytes())["model_type"] != "whisper":
        raise NoDecoder(f"{found.source} has no decoder")
    try:
        folder = Path(name)
        if found.revision:
            folder = fetch_files(name, *PUBLISHED_FILES, revision=found.revision)
        if not (folder / "tokenizer.json").exists():
            raise NoDecoder(f"{found.source} has no tokenizer.json")
        layers = json.loads((folder / CONFIG).read_bytes())["encoder_layers"]
        if found.layers - encoder.tuned_layers < layers:
            raise NoDecoder("the decoder needs all the encoder's layers, untuned")
        files = fetch_weights(name, found.revision) if found.revision else weights_in(folder)
    except HubError as error:
        raise ChainlabError(
            f"the second pass needs the decoder of {name}, and the Hugging Face hub did not give "
            f"it ({error}). Check the network, or set decode.second_pass=false."
        ) from None
    weights = {
        key.partition("decoder.")[2]: tensor.float().numpy()
        for file in files
        for key, tensor in _tensors(file).items()
        if key.removeprefix("model.").startswith("decoder.")
    }
    if not weights:
        raise NoDecoder(f"{found.source} has only an encoder's weights")
    return PublishedDecoder(folder, weights)


def _tensors(file: Path) -> dict[str, torch.Tensor]:
    if file.suffix == ".safetensors":
        return load_file(file)
    return dict(torch.load(file, map_location="cpu", weights_only=True))
