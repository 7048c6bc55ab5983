"""Whisper's encoder on torch, from samples of any length. It gives what its ONNX graph does."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.config.training import SpecAugmentConfig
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


class Whisper(nn.Module):
    filters: Tensor

    def __init__(self, model: Any, lower: Collection[int]) -> None:
        super().__init__()
        self.model, self._lower = model, lower
        filters = mel_filters(WINDOW // 2 + 1, model.config.num_mel_bins)
        self.register_buffer("filters", torch.tensor(filters.T).float(), persistent=False)

    def forward(self, samples: Tensor, lengths: Tensor | None = None) -> Tensor:
        """Samples past a sequence's length are padding, and change none of its frames."""
        heard = None
        if lengths is not None:
            ends = torch.arange(WINDOW, samples.shape[1] + 1, HOP // 2, device=samples.device)
            heard = ends <= lengths[:, None, None]
        with torch.autocast(samples.device.type, enabled=False):
            bands = self._log_mel(samples, heard)
            if self.training:
                bands = mask_bands(bands, _MASKS, 2 * SAMPLE_RATE / HOP)
        model, hidden, outputs = self.model, bands.mT, []
        for convolution in (model.conv1, model.conv2):
            hidden = functional.gelu(convolution(hidden if heard is None else hidden * heard))
        hidden = hidden.mT.contiguous() + model.embed_positions.weight[: hidden.shape[2]]
        barred = None if heard is None else heard[:, None, :, ::2].float().log()
        for number, layer in enumerate(model.layers, 1):
            hidden = layer(hidden, barred)
            if number in self._lower:
                outputs.append(functional.layer_norm(hidden, hidden.shape[2:]))
        return torch.cat([*outputs, model.layer_norm(hidden)], 2)

    def _log_mel(self, samples: Tensor, heard: Tensor | None) -> Tensor:
        window = torch.hann_window(WINDOW, device=samples.device)
        spectra = torch.fft.rfft(samples.unfold(1, WINDOW, HOP // 2) * window)
        power = (spectra.real**2 + spectra.imag**2) @ self.filters
        logs: Tensor = (power if heard is None else power * heard.mT).clamp(min=1e-10).log10()
        return logs.maximum(logs.amax((1, 2), keepdim=True) - MEL_RANGE) / 4 + 1
