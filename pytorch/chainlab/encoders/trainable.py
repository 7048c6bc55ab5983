"""A stored encoder on torch, so that it can learn. It gives the frames that its ONNX graph does."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from chainlab.encoders.fetching import save_weights
from chainlab.encoders.loading import load_pretrained
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.encoders.wav2vec2 import Wav2Vec2
from chainlab.encoders.whisper import Whisper


class TrainableEncoder(nn.Module):
    """Its Transformer learns, with attention over the whole utterance. Its convolutions do not."""

    def __init__(self, stored: PretrainedEncoder, device: torch.device) -> None:
        super().__init__()
        self._description = stored.description
        lower, model = (
            stored.description.lower_outputs(stored.outputs),
            load_pretrained(stored.folder)[0],
        )
        if device.type == "cpu":  # where torch's fused attention takes twice as long
            model.set_attn_implementation("eager")
        if model.config.model_type == "whisper":
            self.network: Any = Whisper(model, lower)
            frozen = [model.conv1, model.conv2, model.embed_positions]
        else:
            self.network = Wav2Vec2(model, stored.description.normalises, lower)
            frozen = [model.feature_extractor]
        for module in frozen:
            module.requires_grad_(False)

    def forward(self, samples: Tensor) -> Tensor:
        """From [sequences, samples at 16 kHz] to [sequences, frames, dim]."""
        self.network.model.eval()  # its own dropping of layers would shift the lower outputs
        frames: Tensor = self.network(samples)
        return frames

    def save(self, folder: Path) -> None:
        """In the form in which encoders are stored."""
        folder.mkdir(exist_ok=True)
        replace(self._description, digest=save_weights(self.network.model, folder)).write(folder)
