"""A TDNN-F that begins with convolutions over time and frequency."""

import math
from collections.abc import Sequence
from itertools import pairwise, starmap
from typing import Any

import torch
from torch import Tensor, nn

from chainlab.models.cepstra import cepstra_to_bands
from chainlab.models.layers import BatchNorm, FixedAffine
from chainlab.models.tdnnf import Tdnnf


class CnnTdnnf(Tdnnf):
    def __init__(
        self,
        feat_dim: int,
        ivector_dim: int,
        num_pdfs: int,
        *,
        conv_channels: Sequence[int],
        **options: Any,
    ) -> None:
        front = Convolutions(feat_dim, conv_channels)
        super().__init__(feat_dim, ivector_dim, num_pdfs, front=front, **options)


class Convolutions(nn.Module):
    """3 × 3 kernels on the mel bands, each layer halving their number."""

    def __init__(self, feat_dim: int, channels: Sequence[int]) -> None:
        super().__init__()
        self.to_bands = FixedAffine(feat_dim)
        self.to_bands.matrix[:, :-1] = cepstra_to_bands(feat_dim).T
        self.norm = BatchNorm(feat_dim)
        self.layers = nn.Sequential(*starmap(ConvReluNorm, pairwise([1, *channels])))
        height = math.ceil(feat_dim / 2 ** len(channels))
        self.context, self.out_dim = len(channels), height * channels[-1]

    def take_bands(self) -> None:
        """For a front end that gives bands, and not cepstra. Checkpoints keep this."""
        nn.init.eye_(self.to_bands.matrix)

    def forward(self, input: Tensor) -> Tensor:
        """Time-major in and out, with the channel fastest in the output, as nnet3 has it."""
        images = self.norm(self.to_bands(input)).transpose(0, 1).contiguous()[..., None]
        return torch.flatten(self.layers(images).transpose(0, 1), 2)


class ConvReluNorm(nn.Module):
    """On [sequences, frames, bands, channels]."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(in_channels, out_channels, 3, stride=(1, 2), padding=(0, 1))
        # Not BatchNorm2d, whose gradient on the CPU is wrong for one sequence in this layout.
        self.norm = BatchNorm(out_channels)

    def forward(self, input: Tensor) -> Tensor:
        maps: Tensor = self.conv(input.permute(0, 3, 1, 2)).relu_().permute(0, 2, 3, 1)
        normal: Tensor = self.norm(maps.flatten(1, 2))
        return normal.view(maps.shape)
