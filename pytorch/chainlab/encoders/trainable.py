"""A stored encoder on torch, so that it can learn. It gives the frames that its ONNX graph does."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.config.training import SpecAugmentConfig
from chainlab.encoders.fetching import save_weights
from chainlab.encoders.loading import load_pretrained
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.encoders.wav2vec2 import Wav2Vec2
from chainlab.features.encoder import HOP, SAMPLE_RATE, WINDOW
from chainlab.models.spec_augment import mask_bands
from chainlab.networks.whisper_encoder import MEL_RANGE, mel_filters

# Whisper's bands are a quarter of a log to base ten, so this equaliser is one of 3 dB.
_MASKS = SpecAugmentConfig(
    band_masks=2,
    max_bands=15,
    time_masks_per_second=1.5,
    max_frames=12,
    frequency_warp=1,
    equaliser_db=0.33,
)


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
            self.network: Any = _Whisper(model, lower)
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


class _Whisper(nn.Module):
    filters: Tensor

    def __init__(self, model: Any, lower: Collection[int]) -> None:
        super().__init__()
        self.model, self._lower = model, lower
        filters = mel_filters(WINDOW // 2 + 1, model.config.num_mel_bins)
        self.register_buffer("filters", torch.tensor(filters.T).float(), persistent=False)

    def forward(self, samples: Tensor) -> Tensor:
        with torch.autocast(samples.device.type, enabled=False):
            bands = self._log_mel(samples)
            if self.training:
                bands = mask_bands(bands, _MASKS, 2 * SAMPLE_RATE / HOP)
        model, outputs = self.model, []
        hidden = functional.gelu(model.conv2(functional.gelu(model.conv1(bands.mT)))).mT
        hidden = hidden.contiguous() + model.embed_positions.weight[: hidden.shape[1]]
        for number, layer in enumerate(model.layers, 1):
            hidden = layer(hidden, None)
            if number in self._lower:
                outputs.append(functional.layer_norm(hidden, hidden.shape[2:]))
        return torch.cat([*outputs, model.layer_norm(hidden)], 2)

    def _log_mel(self, samples: Tensor) -> Tensor:
        window = torch.hann_window(WINDOW, device=samples.device)
        spectra = torch.fft.rfft(samples.unfold(1, WINDOW, HOP // 2) * window)
        logs: Tensor = ((spectra.real**2 + spectra.imag**2) @ self.filters).clamp(min=1e-10).log10()
        return logs.maximum(logs.amax((1, 2), keepdim=True) - MEL_RANGE) / 4 + 1
