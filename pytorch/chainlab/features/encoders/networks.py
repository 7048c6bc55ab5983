"""Each family's network, from samples at 16 kHz to a frame every 20 ms. `transformers` has them."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from chainlab.features.encoders.store import HOP, WINDOW, Description

_MEL_HOP = HOP // 2
_MEL_RANGE = 8  # in powers of ten


class Whisper(nn.Module):
    """Whisper's own code pads all audio to 30 s. Here the table of positions is cut to fit."""

    def __init__(self, model: WhisperEncoder, lower: Collection[int]) -> None:
        super().__init__()
        self.model, self._lower = model, lower
        filters = transformers.WhisperFeatureExtractor(model.config.num_mel_bins).mel_filters
        self.filters = nn.Buffer(torch.tensor(filters.T, dtype=torch.float32))
        self.taper = nn.Buffer(torch.hann_window(WINDOW))

    def forward(self, samples: Tensor) -> Tensor:
        """[sequences, samples] to [sequences, frames, dim]."""
        model = self.model
        with torch.autocast(samples.device.type, enabled=False):
            # Unpadded, so that the frames lie where Kaldi's do.
            spectra = torch.stft(
                samples, WINDOW, _MEL_HOP, window=self.taper, center=False, return_complex=True
            )
            bands = (
                (self.filters @ torch.view_as_real(spectra).square().sum(3)).clamp(1e-10).log10()
            )
            bands = bands.maximum(bands.amax((1, 2), keepdim=True) - _MEL_RANGE) / 4 + 1
        hidden = functional.gelu(model.conv2(functional.gelu(model.conv1(bands)))).transpose(1, 2)
        hidden = hidden + model.embed_positions.weight[: hidden.shape[1]]
        lower = []
        for number, layer in enumerate(model.layers, 1):
            hidden = layer(hidden, None)
            lower += [hidden] * (number in self._lower)
        return _side_by_side(lower, model.layer_norm(hidden))


class Wav2Vec2(nn.Module):
    def __init__(self, model: nn.Module, normalises: bool, lower: Collection[int]) -> None:
        super().__init__()
        self.model, self._normalises, self._lower = model, normalises, lower

    def forward(self, samples: Tensor) -> Tensor:
        if self._normalises:
            variance, mean = torch.var_mean(samples, 1, correction=0, keepdim=True)
            samples = (samples - mean) / (variance + 1e-7).sqrt()
        found = self.model(samples, output_hidden_states=bool(self._lower))
        return _side_by_side([found.hidden_states[n] for n in self._lower], found.last_hidden_state)


def _side_by_side(lower: Sequence[Tensor], top: Tensor) -> Tensor:
    return torch.cat([*(functional.layer_norm(each, each.shape[2:]) for each in lower), top], 2)


def load_network(
    folder: Path, description: Description, lower: Collection[int], left_out: int
) -> nn.Module:
    """Its frames have the outputs of the `lower` layers, counted from 1, and then the top one's.

    A normalisation that follows the top layer goes with the layers that are left out.
    """
    model = load_pretrained(folder, description.layers - left_out)[0]
    is_whisper = isinstance(model, WhisperEncoder)
    if left_out and (is_whisper or getattr(model.config, "do_stable_layer_norm", False)):
        (model if is_whisper else model.encoder).layer_norm = nn.Identity()
    network = (
        Whisper(model, lower) if is_whisper else Wav2Vec2(model, description.normalises, lower)
    )
    return network.eval()


def load_pretrained(folder: Path, layers: int | None = None) -> tuple[Any, list[str]]:
    """The first `layers` of the encoder, and the weights that are lacking. Runs no stored code."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    options: dict[str, Any] = {"dtype": torch.float32, "weights_only": True}
    if config.model_type == "whisper":
        config.encoder_layers = layers or config.encoder_layers
        kind, options["key_mapping"] = WhisperEncoder, {r"^(model\.)?encoder\.": ""}
    else:
        config.num_hidden_layers = layers or config.num_hidden_layers
        config.mask_time_prob = config.mask_feature_prob = 0  # then it has no weight for masks
        kind, options["trust_remote_code"] = transformers.AutoModel, False
    model, found = kind.from_pretrained(folder, config=config, output_loading_info=True, **options)
    return model, sorted(found["missing_keys"])
