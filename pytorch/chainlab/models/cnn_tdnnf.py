"""A TDNN-F that begins with convolutions over time and frequency."""

from collections.abc import Sequence
from itertools import pairwise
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
        self.layers = nn.Sequential()
        height = feat_dim
        for below, above in pairwise([1, *channels]):
            self.layers.append(nn.Conv2d(below, above, 3, stride=(1, 2), padding=(0, 1)))
            self.layers.append(nn.ReLU(inplace=True))
            self.layers.append(nn.BatchNorm2d(above, eps=self.norm.eps, affine=False))
            height = (height + 1) // 2
        self.context, self.out_dim = len(channels), height * channels[-1]

    def forward(self, input: Tensor) -> Tensor:
        """Time-major in and out, with the channel fastest in the output, as nnet3 has it."""
        images = self.norm(self.to_bands(input)).transpose(0, 1).contiguous()[..., None]
        maps: Tensor = self.layers(images.permute(0, 3, 1, 2))
        return torch.flatten(maps.permute(2, 0, 3, 1), 2)
