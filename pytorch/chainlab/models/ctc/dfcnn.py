"""The deep fully convolutional network, which reads a spectrogram as an image."""

from itertools import pairwise, starmap

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.config.ctc import DfcnnConfig
from chainlab.models.ctc.dropout import Dropout
from chainlab.models.layers import Linear, can_fuse
from chainlab.models.spectra import frame_mask

_CONVOLUTIONS = (2, 2, 2, 3)
_POOLED_BLOCKS = 3


class Dfcnn(nn.Module):
    subsampling = 2**_POOLED_BLOCKS

    def __init__(self, feat_dim: int, config: DfcnnConfig) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.ModuleList(starmap(ConvNormRelu, pairwise([before] + [after] * count)))
            for (before, after), count in zip(
                pairwise([1, *config.channels]), _CONVOLUTIONS, strict=True
            )
        )
        self.dropout = Dropout(config.dropout)
        self.projection = Linear(
            feat_dim // self.subsampling * config.channels[-1], config.projection_dim
        )
        widths = [config.projection_dim] + [2 * config.lstm_dim] * config.lstm_layers
        self.recurrent = nn.ModuleList(BiLstm(width, config.lstm_dim) for width in widths[:-1])
        self.out_dim = widths[-1]

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        # Whole pools only, so that a sequence's last frames are pooled alike in any batch.
        padded = functional.pad(features, (0, 0, 0, -features.shape[1] % self.subsampling))
        maps = padded[:, :, :, None] * frame_mask(lengths, padded.shape[1])[:, :, None, None]
        for number, block in enumerate(self.blocks):
            mask = frame_mask(lengths, maps.shape[1])[:, :, None, None]
            for layer in block.children():
                maps = layer(maps, mask)
            if number < _POOLED_BLOCKS:
                maps = functional.max_pool2d(maps.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)
                lengths = (lengths + 1) // 2
            maps = self.dropout(maps)
        hidden = self.dropout(self.projection(maps.flatten(2)).relu_())
        for layer in self.recurrent:
            hidden = self.dropout(layer(hidden, lengths))
        return hidden, lengths


class ConvNormRelu(nn.Module):
    """On [sequences, frames, bins, channels]."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(in_channels, out_channels, 3, padding=1, bias=False)
        # Not BatchNorm2d, whose gradient on the CPU is wrong for one sequence in this layout.
        self.norm = nn.BatchNorm1d(out_channels)

    def forward(self, input: Tensor, mask: Tensor) -> Tensor:
        maps = self.conv(input.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        if can_fuse(self.norm, maps):
            from chainlab.models.fused.norm_relu import norm_relu

            return norm_relu(maps, self.norm, mask)
        normal: Tensor = self.norm(maps.flatten(0, 2)).view(maps.shape)
        return (normal * mask).relu_()


class BiLstm(nn.Module):
    """The backward half starts at each sequence's own end. Packed sequences cannot be exported."""

    def __init__(self, in_dim: int, width: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.LSTM(in_dim, width, batch_first=True) for _ in range(2))

    def forward(self, hidden: Tensor, lengths: Tensor) -> Tensor:
        order = lengths[:, None] - 1 - torch.arange(hidden.shape[1], device=hidden.device)

        def flipped(frames: Tensor) -> Tensor:
            return frames.gather(1, order.clamp(min=0)[..., None].expand(-1, -1, frames.shape[2]))

        return torch.cat([self.ahead(hidden)[0], flipped(self.back(flipped(hidden))[0])], dim=2)
