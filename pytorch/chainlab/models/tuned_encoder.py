"""The network of stored models with `encoder.tuned_layers`: an encoder's top layers under a TDNN-F.

They have LoRA's adapters (Hu et al., 2021), and a frame attends only to its neighbours. No new
training starts one. Activations are time-major, [frames, sequences, channels].
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.models.tdnnf import Tdnnf

_RANK = 16
_ATTENTION_CONTEXT = 12


class TunedTdnnf(Tdnnf):
    def __init__(
        self, feat_dim: int, *sizes: int, encoder: Mapping[str, Any], **options: Any
    ) -> None:
        super().__init__(feat_dim, *sizes, front=TopLayers(feat_dim, **encoder), **options)


class TopLayers(nn.Module):
    """Their input is the last `dim` values of a frame, and their output takes its place."""

    def __init__(self, feat_dim: int, layers: int, dim: int, **shape: Any) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(TransformerLayer(dim, **shape) for _ in range(layers)))
        self.context, self.out_dim, self._dim = layers * _ATTENTION_CONTEXT, feat_dim, dim

    def forward(self, input: Tensor) -> Tensor:
        lower, top = input[self.context : -self.context, :, : -self._dim], input[..., -self._dim :]
        return torch.cat([lower, functional.layer_norm(self.layers(top), [self._dim])], 2)


class TransformerLayer(nn.Module):
    def __init__(self, dim: int, heads: int, feed_forward_dim: int, norm_first: bool) -> None:
        super().__init__()
        self._heads, self._norm_first = heads, norm_first
        self.query, self.key, self.value, self.output = (AdaptedLinear(dim, dim) for _ in range(4))
        self.widen = AdaptedLinear(dim, feed_forward_dim)
        self.narrow = AdaptedLinear(feed_forward_dim, dim)
        self.attention_norm = nn.LayerNorm(dim).requires_grad_(False)
        self.feed_forward_norm = nn.LayerNorm(dim).requires_grad_(False)

    def forward(self, input: Tensor) -> Tensor:
        hidden = input[_ATTENTION_CONTEXT:-_ATTENTION_CONTEXT]
        if self._norm_first:
            hidden = hidden + self._attend(self.attention_norm(input))
            return hidden + self._feed_forward(self.feed_forward_norm(hidden))
        hidden = self.attention_norm(hidden + self._attend(input))
        output: Tensor = self.feed_forward_norm(hidden + self._feed_forward(hidden))
        return output

    def _attend(self, input: Tensor) -> Tensor:
        inner = slice(_ATTENTION_CONTEXT, -_ATTENTION_CONTEXT)
        query, key, value = (
            each.unflatten(2, (self._heads, -1)).permute(1, 2, 0, 3)
            for each in (self.query(input[inner]), self.key(input), self.value(input))
        )
        times = torch.arange(len(input), device=input.device)
        is_near = (times[inner, None] - times).abs() <= _ATTENTION_CONTEXT
        mixed = functional.scaled_dot_product_attention(query, key, value, is_near)
        output: Tensor = self.output(mixed.permute(2, 0, 1, 3).flatten(2))
        return output

    def _feed_forward(self, input: Tensor) -> Tensor:
        output: Tensor = self.narrow(functional.gelu(self.widen(input)))
        return output


class AdaptedLinear(nn.Linear):
    """Frozen weights, plus a learnt change of low rank that starts at zero."""

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__(in_dim, out_dim)
        self.requires_grad_(False)
        self.down = nn.Parameter(torch.randn(_RANK, in_dim) * in_dim**-0.5)
        self.up = nn.Parameter(torch.zeros(out_dim, _RANK))

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) + input @ self.down.T @ self.up.T
