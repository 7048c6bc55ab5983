"""Whisper base's encoder with random weights, and something for it to hear."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from chainlab.audio.distortion import Signal
from chainlab.encoders.fetching import save_weights
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.features.encoder import SAMPLE_RATE, Description

_DIM, _HEADS, _LAYERS = 512, 8, 6


@contextmanager
def random_encoder() -> Iterator[PretrainedEncoder]:
    """It is stored in a cache of its own, which is then deleted."""
    from transformers import WhisperConfig
    from transformers.models.whisper.modeling_whisper import WhisperEncoder

    sizes = {"d_model": _DIM, "encoder_ffn_dim": 4 * _DIM, "encoder_attention_heads": _HEADS}
    torch.manual_seed(0)
    model = WhisperEncoder(WhisperConfig.from_dict(sizes | {"encoder_layers": _LAYERS}))
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, CHAINLAB_CACHE=folder):
        digest = save_weights(model, Path(folder))
        Description("random", None, None, _LAYERS, _DIM, False, digest).write(Path(folder))
        yield PretrainedEncoder(Path(folder), SAMPLE_RATE, "int8")


def noises(count: int) -> list[Signal]:
    """Of 3 to 15 seconds, each with a loudness that wanders."""
    generator = np.random.default_rng(0)
    loudness = (generator.lognormal(-4, 1, x) for x in generator.integers(30, 150, count))
    envelopes = (each.repeat(SAMPLE_RATE // 10).astype(np.float32) for each in loudness)
    return [each * generator.standard_normal(len(each), np.float32) for each in envelopes]
