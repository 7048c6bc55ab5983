"""Convolutions from [sequences, frames, dim] to a Transformer's fewer frames, and their lengths."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from chainlab.config.ctc import TransformerConfig
from chainlab.models.layers import Linear
from chainlab.models.spectra import frame_mask


class OverTime(nn.ModuleList):
    """Gated, with every input dimension as a channel."""

    def __init__(self, feat_dim: int, config: TransformerConfig) -> None:
        widths = [feat_dim] + [config.hidden_dim] * config.halvings
        super().__init__(
            nn.Conv1d(before, 2 * after, 3, stride=2, padding=1)
            for before, after in pairwise(widths)
        )

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        hidden = features.transpose(1, 2)
        for convolution in self:
            masked = hidden * frame_mask(lengths, hidden.shape[2])[:, None]
            hidden, lengths = functional.glu(convolution(masked), 1), (lengths + 1) // 2
        return hidden.transpose(1, 2).contiguous(), lengths


class OverImage(nn.Module):
    """Over time and frequency, so that a sound looks the same in a higher voice."""

    def __init__(self, feat_dim: int, config: TransformerConfig) -> None:
        super().__init__()
        channels = [1, *config.front_channels]
        self._strides = [2 if n < config.halvings else 1 for n in range(len(channels) - 1)]
        self.layers = nn.ModuleList(
            nn.Conv2d(before, after, 3, stride, padding=1)
            for (before, after), stride in zip(pairwise(channels), self._strides, strict=True)
        )
        bands = -(-feat_dim // config.subsampling)
        self.project = nn.Sequential(
            Linear(bands * channels[-1], config.hidden_dim), nn.LayerNorm(config.hidden_dim)
        )

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        hidden = features[..., None]  # the channels stay last in memory, which is the faster
        for layer, stride in zip(self.layers, self._strides, strict=True):
            masked = hidden * frame_mask(lengths, hidden.shape[1])[..., None, None]
            hidden = layer(masked.permute(0, 3, 1, 2)).relu_().permute(0, 2, 3, 1)
            lengths = (lengths + stride - 1) // stride
        return self.project(hidden.flatten(2)), lengths
