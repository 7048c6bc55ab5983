"""A Conformer (Gulati et al., 2020) that sees a limited context, as a TDNN does.

Nothing is padded: attention and convolution each use up frames at both ends. An output therefore
depends on its own context alone, and is the same in a chunk, a stream or a whole utterance.
Activations are time-major, [frames, sequences, channels].
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.models.cnn_tdnnf import Convolutions
from chainlab.models.layers import BatchNorm, Linear, splice


class Conformer(nn.Module):
    """Convolutions over time and frequency, subsampling, and Conformer blocks."""

    def __init__(
        self,
        feat_dim: int,
        ivector_dim: int,
        num_pdfs: int,
        *,
        conv_channels: Sequence[int],
        subsampling: int,
        hidden_dim: int,
        feed_forward_dim: int,
        heads: int,
        layers: int,
        attention_context: int,
        kernel_size: int,
    ) -> None:
        super().__init__()
        self.front = Convolutions(feat_dim, conv_channels)
        self.subsampling = subsampling
        in_dim = subsampling * self.front.out_dim + ivector_dim
        self.first = nn.Sequential(BatchNorm(in_dim), Linear(in_dim, hidden_dim))
        blocks = [
            Block(hidden_dim, feed_forward_dim, heads, attention_context, kernel_size)
            for _ in range(layers)
        ]
        self.blocks = nn.Sequential(*blocks)
        self.chain_head = Linear(hidden_dim, num_pdfs)
        self.xent_head = Linear(hidden_dim, num_pdfs)
        for parameter in (*self.chain_head.parameters(), *self.xent_head.parameters()):
            nn.init.zeros_(parameter)
        in_blocks = layers * (attention_context + kernel_size // 2) * subsampling
        self.left_context = self.front.context + subsampling // 2 + in_blocks
        self.right_context = self.front.context + (subsampling - 1) // 2 + in_blocks

    def forward(self, features: Tensor, ivectors: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From [sequences, frames with context, feat_dim] to two [sequences, frames, pdfs]."""
        hidden = splice(self.front(features.transpose(0, 1)), self.subsampling, self.subsampling)
        if ivectors is not None:
            hidden = torch.cat([hidden, ivectors.expand(len(hidden), -1, -1)], dim=2)
        hidden = self.blocks(self.first(hidden))
        return self.chain_head(hidden).transpose(0, 1), self.xent_head(hidden).transpose(0, 1)

    def set_dropout(self, rate: float) -> None:
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate


class Block(nn.Module):
    def __init__(
        self, dim: int, feed_forward_dim: int, heads: int, attention_context: int, kernel_size: int
    ) -> None:
        super().__init__()
        self.first_feed_forward = FeedForward(dim, feed_forward_dim)
        self.attention = LocalAttention(dim, heads, attention_context)
        self.convolution = Convolution(dim, kernel_size)
        self.second_feed_forward = FeedForward(dim, feed_forward_dim)
        self.dropout = nn.Dropout(0.0)
        self.norm = nn.LayerNorm(dim)

    def forward(self, input: Tensor) -> Tensor:
        hidden = self.add(input, self.first_feed_forward(input), scale=0.5)
        hidden = self.add(hidden, self.attention(hidden))
        hidden = self.add(hidden, self.convolution(hidden))
        output: Tensor = self.norm(self.add(hidden, self.second_feed_forward(hidden), scale=0.5))
        return output

    def add(self, bypass: Tensor, branch: Tensor, scale: float = 1.0) -> Tensor:
        """The branch may have used up frames, as many at each end."""
        start = (len(bypass) - len(branch)) // 2
        return bypass[start : start + len(branch)].add(self.dropout(branch), alpha=scale)


class FeedForward(nn.Sequential):
    def __init__(self, dim: int, inner_dim: int) -> None:
        super().__init__(
            nn.LayerNorm(dim), Linear(dim, inner_dim), nn.SiLU(), Linear(inner_dim, dim)
        )


class LocalAttention(nn.Module):
    """Each frame attends to `context` frames on either side, with a learnt bias by distance."""

    def __init__(self, dim: int, heads: int, context: int) -> None:
        super().__init__()
        self.heads, self.context = heads, context
        self.norm = nn.LayerNorm(dim)
        self.query_key_value = Linear(dim, 3 * dim)
        self.position_bias = nn.Parameter(torch.zeros(heads, 2 * context + 1))
        self.output = Linear(dim, dim)

    def forward(self, input: Tensor) -> Tensor:
        return self.attend(self.project(input))

    def project(self, input: Tensor) -> Tensor:
        projected: Tensor = self.query_key_value(self.norm(input))
        return projected

    def attend(self, input: Tensor) -> Tensor:
        frames, window = len(input), 2 * self.context + 1
        by_head = input.unflatten(2, (3, self.heads, -1))
        query, key, value = by_head.permute(2, 1, 3, 0, 4)  # [sequences, heads, frames, channels]
        query = query[:, :, self.context : frames - self.context]
        times = torch.arange(frames, device=input.device)
        places = times - times[: frames - window + 1, None]  # of each key in each query's window
        inside = places.clamp(0, window - 1)
        bias = self.position_bias[:, inside].masked_fill(places != inside, -torch.inf)
        mixed = functional.scaled_dot_product_attention(query, key, value, bias)
        output: Tensor = self.output(mixed.permute(2, 0, 1, 3).flatten(2))
        return output


class Convolution(nn.Module):
    """A gate, then a convolution in time of each channel on its own."""

    def __init__(self, dim: int, kernel_size: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(nn.LayerNorm(dim), Linear(dim, 2 * dim), nn.GLU())
        self.depthwise = nn.Conv1d(dim, dim, kernel_size, groups=dim, bias=False)
        self.output = nn.Sequential(BatchNorm(dim), nn.SiLU(), Linear(dim, dim))

    def forward(self, input: Tensor) -> Tensor:
        return self.filter(self.gate(input))

    def filter(self, gated: Tensor) -> Tensor:
        filtered = self.depthwise(gated.permute(1, 2, 0)).permute(2, 0, 1)
        output: Tensor = self.output(filtered.contiguous())
        return output
