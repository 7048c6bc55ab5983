"""Puts Whisper's decoder into a bundle, from the files that its publisher gives."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from chainlab.bundle.decoder import MEMORY, PADDING, STEPS, TOKENIZER, TRAINED_FRAMES, DecoderShape
from chainlab.features.encoder import HOP, SAMPLE_RATE, WINDOW, Encoder
from chainlab.features.front_end import Frames
from chainlab.networks.quantisation import quantise
from chainlab.networks.storage import save_model
from chainlab.networks.whisper_decoder import whisper_decoder, whisper_memory
from chainlab.networks.whisper_encoder import Weights

PUBLISHED_FILES = ("config.json", "generation_config.json", "tokenizer.json")
_FIRST_SILENT_FRAME, _KINDS_OF_SILENCE, _ROUNDS = 100, 128, 8


def write_decoder(published: Path, weights: Weights, encoder: Encoder, bundle: Path) -> None:
    """`published` has the `PUBLISHED_FILES`. `weights` are by their names within the decoder."""
    config = json.loads((published / "config.json").read_bytes())
    sizes = (config["decoder_attention_heads"], config["decoder_layers"])
    save_model(quantise(whisper_decoder(weights, *sizes)), bundle / STEPS)
    save_model(quantise(whisper_memory(weights, *sizes)), bundle / MEMORY)
    frames, kinds = _clustered(_silence(encoder)[:, -config["d_model"] :])
    np.savez(bundle / PADDING, frames=frames, kinds=kinds)
    shutil.copyfile(published / "tokenizer.json", bundle / TOKENIZER)


def language_tokens(published: Path) -> dict[str, int]:
    """By the language's code. A model of English alone has none."""
    listed = _generation_config(published).get("lang_to_id", {})
    return {name.strip("<|>"): token for name, token in listed.items()}


def decoder_shape(published: Path, language_token: int | None) -> DecoderShape:
    config = json.loads((published / "config.json").read_bytes())
    tokens = Tokenizer.from_file(str(published / "tokenizer.json")).get_vocab()
    names = ("startoftranscript", "transcribe", "notimestamps", "endoftext")
    start, task, untimed, end = (tokens[f"<|{name}|>"] for name in names)
    prompt = [start, language_token, task, untimed] if language_token else [start, untimed]
    suppressed = _generation_config(published).get("suppress_tokens") or []
    spoken = [token for token in suppressed if 0 <= token < end]
    return DecoderShape(prompt, end, spoken, config["max_target_positions"])


def _generation_config(published: Path) -> dict[str, Any]:
    path = published / "generation_config.json"
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _silence(encoder: Encoder) -> Frames:
    """The frames of the silence with which Whisper pads a short sound to 30 s."""
    samples = np.zeros((1, (TRAINED_FRAMES - 1) * HOP + WINDOW), np.float32)
    samples[0, : SAMPLE_RATE // 2] = np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE // 2)
    frames: Frames = encoder.network(samples=samples)["frames"][0, _FIRST_SILENT_FRAME:]
    return frames


def _clustered(frames: Frames) -> tuple[Frames, NDArray[np.intp]]:
    """By k-means: the centres, and each frame's centre.

    A few odd frames draw much of the decoder's attention, so it starts from those furthest apart.
    """
    chosen, distances = [0], np.full(len(frames), np.inf)
    for _ in range(_KINDS_OF_SILENCE - 1):
        distances = np.minimum(distances, np.square(frames - frames[chosen[-1]]).sum(1))
        chosen.append(int(distances.argmax()))
    centres = frames[chosen]
    for _ in range(_ROUNDS):
        kinds = (np.square(centres).sum(1) - 2 * frames @ centres.T).argmin(1)
        for kind in np.unique(kinds):
            centres[kind] = frames[kinds == kind].mean(0)
    return centres, kinds
