"""A Transformer behind convolutions that subsample time."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import scaled_dot_product_attention as attention

from chainlab.config.ctc import TransformerConfig
from chainlab.models.ctc.dropout import Dropout
from chainlab.models.ctc.subsampling import OverImage, OverTime
from chainlab.models.layers import Linear
from chainlab.models.spectra import frame_mask


class Transformer(nn.Module):
    def __init__(self, feat_dim: int, config: TransformerConfig) -> None:
        super().__init__()
        self.out_dim, self.subsampling = config.hidden_dim, config.subsampling
        self.convolutions = (OverImage if config.front_channels else OverTime)(feat_dim, config)
        every = config.attention_every
        self.layers = nn.ModuleList(
            Layer(config, attends=every > 0 and number % every == 0)
            for number in range(1, config.layers + 1)
        )
        self.norm = nn.LayerNorm(config.hidden_dim)

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        _, hidden, lengths = self.middle_and_top(features, lengths)
        return hidden, lengths

    def middle_and_top(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The frames after half of the layers and after all, and the lengths."""
        hidden, lengths = self.convolutions(features, lengths)
        mask = frame_mask(lengths, hidden.shape[1])
        outputs = [hidden]
        for layer in self.layers:
            outputs.append(layer(outputs[-1], mask))
        return self.norm(outputs[len(outputs) // 2]), self.norm(outputs[-1]), lengths


class Layer(nn.Module):
    """Positions, attention and a feed-forward part, each normalised first and then added.

    Positions are relative, from a convolution in each channel (Chu et al., arXiv 2102.10882).
    Unlike sinusoids, they hold for lengths that training never saw, and tell the network at once
    that neighbours matter, which an hour of speech is too little to teach it.
    A gate before that convolution and a projection after it make it a Conformer's module.
    """

    def __init__(self, config: TransformerConfig, attends: bool) -> None:
        super().__init__()
        width, self.heads, self.attends = config.hidden_dim, config.heads, attends
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2 + attends))
        self.positions = nn.Conv2d(
            width, width, (1, config.position_kernel), padding="same", groups=width
        )
        if attends:
            self.attend_in, self.attend_out = Linear(width, 3 * width), Linear(width, width)
        self.widen, self.narrow = (
            Linear(width, config.feed_forward_dim),
            Linear(config.feed_forward_dim, width),
        )
        self.dropout = Dropout(config.dropout)
        self.gate: nn.Module = nn.Identity()
        self.mix: nn.Module = nn.Identity()
        if config.convolution_module:
            self.gate = nn.Sequential(Linear(width, 2 * width), nn.GLU())
            self.mix = nn.Sequential(Linear(width, width), self.dropout)

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        hidden = hidden + self.mix(self._locate(self.gate(self.norms[0](hidden)) * mask[..., None]))
        if self.attends:
            hidden = hidden + self.dropout(self._attend(self.norms[1](hidden), mask))
        # Not in place: autograd would copy the whole of what `widen` gives a view of.
        change = self.dropout(self.narrow(self.widen(self.norms[-1](hidden)).relu()))
        return torch.add(hidden, change)

    def _locate(self, hidden: Tensor) -> Tensor:
        # As a one-row image with the channels last, which is how the frames lie in memory.
        row = hidden[:, None].permute(0, 3, 1, 2)
        # In bfloat16 with several threads, oneDNN hangs on some shapes of this convolution.
        # On a GPU, cuDNN takes this layout, and spends most of a second on each new shape.
        with torch.autocast("cpu", enabled=False):
            mixed = self.positions(row.float() if row.is_cpu else row.contiguous())
        return functional.silu(mixed[:, :, 0].transpose(1, 2))

    def _attend(self, hidden: Tensor, mask: Tensor) -> Tensor:
        by_head = self.attend_in(hidden).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        # On a CPU, attention in half precision is the slower.
        queries, keys, values = (by_head.float() if hidden.is_cpu else by_head).unbind()
        with torch.autocast("cpu", enabled=False):
            mixed = attention(queries, keys, values, mask[:, None, None])
        output: Tensor = self.attend_out(mixed.transpose(1, 2).flatten(2))
        return output
