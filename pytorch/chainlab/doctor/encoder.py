"""Whisper base's encoder with random weights, run as stage 2 runs it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.doctor.examples import whisper_weights
from chainlab.encoders.batches import in_batches
from chainlab.features.encoder import SAMPLE_RATE, Encoder
from chainlab.features.front_end import Frames
from chainlab.networks.quantisation import quantise
from chainlab.networks.session import Network
from chainlab.networks.storage import save_model
from chainlab.networks.whisper_encoder import whisper_encoder

_DIM, _HEADS, _LAYERS = 512, 8, 6


class RandomEncoder:
    def __init__(self, folder: Path, device: str) -> None:
        """On `cuda` it works in batches."""
        path, is_padded = folder / "encoder.onnx", device == "cuda"
        weights = whisper_weights(_DIM, _LAYERS)
        save_model(quantise(whisper_encoder(weights, _HEADS, _LAYERS, (), True, is_padded)), path)
        self._encoder = Encoder(path, SAMPLE_RATE, _DIM)
        self._padded = Network(path, device) if is_padded else None

    def frames(self, utterances: list[Signal]) -> Frames:
        if self._padded:
            return self._encoder.joined(in_batches(self._encoder, self._padded, utterances))
        return self._encoder.joined(self._encoder.compute(utterances))


@contextmanager
def random_encoder(device: str) -> Iterator[RandomEncoder]:
    with tempfile.TemporaryDirectory() as folder:
        yield RandomEncoder(Path(folder), device)


def noises(count: int) -> list[Signal]:
    """Of 3 to 15 seconds."""
    generator = np.random.default_rng(0)
    lengths = generator.integers(3 * SAMPLE_RATE, 15 * SAMPLE_RATE, count)
    return [0.1 * generator.standard_normal(length, np.float32) for length in lengths]
