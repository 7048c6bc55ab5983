"""The parts of a TDNN-F. Activations are time-major, [frames, sequences, channels], so that a
shift in time is a contiguous slice and a convolution is a plain matrix product.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.models.products import linear
from chainlab.models.semi_orthogonal import step_towards_semi_orthogonal


def splice(frames: Tensor, taps: int, stride: int = 1) -> Tensor:
    """Set `taps` neighbouring frames side by side, at every `stride`th position."""
    last = len(frames) - taps + 1
    if taps == 1:
        return frames[::stride]
    return torch.cat([frames[tap : last + tap : stride] for tap in range(taps)], dim=2)


class BatchNorm(nn.BatchNorm1d):
    """As nnet3's: no scale or offset of its own, and an epsilon of 1e-3."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, eps=1e-3, affine=False)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.flatten(0, 1)).view(input.shape)


def can_fuse(norm: nn.BatchNorm1d, input: Tensor) -> bool:
    """Whether the kernels in `fused` can stand in for `norm`; the channels come last in `input`."""
    is_plain = norm.training and type(norm) in (BatchNorm, nn.BatchNorm1d)  # not synchronised
    is_supported = input.is_cpu and input.dtype in (torch.float32, torch.bfloat16)
    return is_plain and is_supported and input.shape[:-1].numel() > 1


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class SemiOrthogonalLinear(Linear):
    """A projection of `taps` spliced frames, whose rows `constrain` keeps orthogonal."""

    def __init__(self, in_dim: int, out_dim: int, taps: int = 1) -> None:
        super().__init__(taps * in_dim, out_dim, bias=False)
        self.taps = taps
        nn.init.normal_(self.weight, std=self.in_features**-0.5)

    def forward(self, input: Tensor) -> Tensor:
        if self.taps == 1:
            return super().forward(input)
        # Project first and shift afterwards: the narrow side is cheaper to copy.
        by_tap = self.weight.unflatten(1, (self.taps, -1)).transpose(0, 1).flatten(0, 1)
        parts = linear(input, by_tap).chunk(self.taps, dim=2)
        last = len(input) - self.taps + 1
        shifted = [part[tap : last + tap] for tap, part in enumerate(parts)]
        return sum(shifted[1:], start=shifted[0])

    def constrain(self) -> None:
        step_towards_semi_orthogonal(self.weight)


class AffineReluNorm(nn.Module):
    """Affine, ReLU, batch norm and dropout, added to a scaled bypass if one is given.

    The dropout is Kaldi's for TDNN-F: each channel of each sequence is scaled, at all its frames,
    by one number drawn evenly from 1 ± 2 × rate.
    """

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__()
        self.affine = Linear(in_dim, out_dim)
        self.norm = BatchNorm(out_dim)
        self.dropout: float | Tensor = 0.0
        nn.init.normal_(self.affine.weight, std=in_dim**-0.5)

    def forward(
        self,
        input: Tensor,
        bypass: Tensor | None = None,
        frames: slice = slice(None),
        scale: float = 1.0,
    ) -> Tensor:
        """`frames` are those of `bypass` that line up with the output."""
        output: Tensor = self.affine(input)
        mask = self._dropout_mask(output) if self.training else None
        if can_fuse(self.norm, output):
            from chainlab.models.fused.relu_norm import relu_norm

            mask = output.new_ones(output.shape[1:]) if mask is None else mask
            return relu_norm(output, self.norm, mask, bypass, frames, scale)
        normal: Tensor = self.norm(output.relu())
        normal = normal if mask is None else normal * mask
        return normal if bypass is None else normal.add(bypass[frames], alpha=scale)

    def _dropout_mask(self, output: Tensor) -> Tensor | None:
        if isinstance(self.dropout, Tensor):  # so that a CUDA graph can follow a schedule
            return output.new_empty(output.shape[1:]).uniform_(-2, 2).mul_(self.dropout).add_(1)
        if not (spread := 2 * self.dropout):
            return None
        return output.new_empty(output.shape[1:]).uniform_(1 - spread, 1 + spread)


class FactorisedLayer(nn.Module):
    """A convolution through a bottleneck: its first half looks back, its second ahead."""

    def __init__(
        self, dim: int, bottleneck_dim: int, kernel_size: int, stride: int, bypass_scale: float
    ) -> None:
        super().__init__()
        self.left_context, self.right_context = kernel_size // 2, (kernel_size - 1) // 2
        self.stride = stride
        self.bypass_scale = bypass_scale
        self.narrow = SemiOrthogonalLinear(dim, bottleneck_dim, taps=self.left_context + 1)
        self.widen = AffineReluNorm(bottleneck_dim * (self.right_context + 1), dim)

    def forward(self, input: Tensor) -> Tensor:
        centres = slice(self.left_context, len(input) - self.right_context, self.stride)
        narrow = splice(self.narrow(input), self.right_context + 1, self.stride)
        output: Tensor = self.widen(narrow, input, centres, self.bypass_scale)
        return output


class Head(nn.Module):
    """Kaldi's prefinal layer, and an output layer that starts at zero."""

    def __init__(self, prefinal_dim: int, hidden_dim: int, num_pdfs: int) -> None:
        super().__init__()
        self.widen = AffineReluNorm(prefinal_dim, hidden_dim)
        self.narrow = SemiOrthogonalLinear(hidden_dim, prefinal_dim)
        self.norm = BatchNorm(prefinal_dim)
        self.output = Linear(prefinal_dim, num_pdfs)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = self.output(self.norm(self.narrow(self.widen(input))))
        return output


class FixedAffine(nn.Module):
    """A Kaldi transform that is not trained: a matrix whose last column is the offset."""

    matrix: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.register_buffer("matrix", torch.eye(dim, dim + 1))

    def forward(self, input: Tensor) -> Tensor:
        # Raw cepstra are large and nearly cancel here, which half precision would ruin.
        with torch.autocast(input.device.type, enabled=False):
            return functional.linear(input, self.matrix[:, :-1], self.matrix[:, -1])
