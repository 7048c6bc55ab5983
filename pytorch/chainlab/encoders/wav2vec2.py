"""An encoder of the wav2vec 2.0 family as a graph, traced from the code in `transformers`."""

from collections.abc import Collection
from pathlib import Path

import torch
from onnx import ModelProto
from torch import Tensor, nn
from torch.nn import functional

from chainlab.encoders.loading import load_pretrained
from chainlab.features.encoder import SAMPLE_RATE, Description
from chainlab.models.tracing import random_tensor, trace


def wav2vec2_encoder(
    folder: Path, description: Description, layers: int, lower: Collection[int]
) -> ModelProto:
    """From `samples` to `frames`: the outputs of the `lower` layers, then that of the last.

    Layers are counted from 1. A final normalisation belongs to any layers that are left out.
    """
    model = load_pretrained(folder, layers)[0]
    if layers < description.layers and getattr(model.config, "do_stable_layer_norm", False):
        model.encoder.layer_norm = nn.Identity()
    network = Wav2Vec2(model, description.normalises, lower)
    examples = [{"samples": random_tensor(n, SAMPLE_RATE // n) / 10} for n in (2, 1, 3)]
    return trace(network, examples, ["frames"])


class Wav2Vec2(nn.Module):
    def __init__(self, model: nn.Module, normalises: bool, lower: Collection[int]) -> None:
        super().__init__()
        self.model, self._normalises, self._lower = model, normalises, lower

    def forward(self, samples: Tensor) -> Tensor:
        if self._normalises:
            variance, mean = torch.var_mean(samples, 1, correction=0, keepdim=True)
            samples = (samples - mean) / (variance + 1e-7).sqrt()
        found = self.model(samples, output_hidden_states=bool(self._lower))
        lower = (found.hidden_states[number] for number in self._lower)
        normal = (functional.layer_norm(each, each.shape[2:]) for each in lower)
        return torch.cat([*normal, found.last_hidden_state], 2)
