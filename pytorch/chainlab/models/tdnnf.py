"""The factorised time-delay network, TDNN-F."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from chainlab.models.layers import (
    AffineReluNorm,
    BatchNorm,
    FactorisedLayer,
    FixedAffine,
    Head,
    SemiOrthogonalLinear,
    splice,
)


class Neighbours(nn.Module):
    """Each frame beside those before and after it, `frames` in all."""

    def __init__(self, feat_dim: int, frames: int) -> None:
        super().__init__()
        self.context, self.out_dim = frames // 2, frames * feat_dim

    def forward(self, input: Tensor) -> Tensor:
        return splice(input, 2 * self.context + 1)


class Tdnnf(nn.Module):
    """Three spliced frames, one plain layer, factorised layers, and a head for each output.

    Kernel sizes count frames at the rate that the layer sees, which each subsampling factor
    lowers for the layers after it. Kaldi's time strides 1 1 0 3 3 are kernel sizes 3 3 1 3 3
    with factors 1 3 1 1 1: the second layer computes only the frames that the third reads.
    """

    head_layers = ("chain_head", "xent_head")

    def __init__(
        self,
        feat_dim: int,
        ivector_dim: int,
        num_pdfs: int,
        *,
        input: str,
        hidden_dim: int,
        bottleneck_dim: int,
        prefinal_dim: int,
        kernel_sizes: Sequence[int],
        subsampling_factors: Sequence[int],
        bypass_scale: float,
        input_frames: int = 3,
        front: Any = None,
    ) -> None:
        """`front`, a module with `context` and `out_dim`, takes the place of the splicing."""
        super().__init__()
        self.front = front or Neighbours(feat_dim, input_frames)
        in_dim = self.front.out_dim + ivector_dim
        self.normalise = FixedAffine(in_dim) if input == "lda" else BatchNorm(in_dim)
        self.first = AffineReluNorm(in_dim, hidden_dim)
        layers = [
            FactorisedLayer(hidden_dim, bottleneck_dim, kernel_size, factor, bypass_scale)
            for kernel_size, factor in zip(kernel_sizes, subsampling_factors, strict=True)
        ]
        self.layers = nn.Sequential(*layers)
        self.prefinal = SemiOrthogonalLinear(hidden_dim, prefinal_dim)
        self.chain_head = Head(prefinal_dim, hidden_dim, num_pdfs)
        self.xent_head = Head(prefinal_dim, hidden_dim, num_pdfs)

        self.left_context = self.right_context = self.front.context
        self.subsampling = 1
        for layer in layers:
            self.left_context += layer.left_context * self.subsampling
            self.right_context += layer.right_context * self.subsampling
            self.subsampling *= layer.stride
        self._with_dropout = [self.first, *(layer.widen for layer in layers)]

    def forward(self, features: Tensor, ivectors: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From [sequences, frames with context, feat_dim] to two [sequences, frames, pdfs]."""
        # Frames after the last output's context would be computed and then thrown away.
        unused = (features.shape[1] - self.left_context - self.right_context - 1) % self.subsampling
        frames = features[:, : features.shape[1] - unused].transpose(0, 1)
        hidden = self.front(frames)
        if ivectors is not None:
            hidden = torch.cat([hidden, ivectors.expand(len(hidden), -1, -1)], dim=2)
        hidden = self.prefinal(self.layers(self.first(self.normalise(hidden))))
        return self.chain_head(hidden).transpose(0, 1), self.xent_head(hidden).transpose(0, 1)

    def set_dropout(self, rate: float | Tensor) -> None:
        for layer in self._with_dropout:
            layer.dropout = rate

    def constrain(self) -> None:
        for module in self.modules():
            if isinstance(module, SemiOrthogonalLinear):
                module.constrain()
