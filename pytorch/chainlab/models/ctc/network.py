"""An encoder, and the layer that scores the units."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from chainlab.config.ctc import CtcConfig
from chainlab.models.ctc.dfcnn import Dfcnn
from chainlab.models.ctc.transformer import Transformer
from chainlab.models.products import linear
from chainlab.models.spectra import Spectra

_MEL_BANDS = 80
_OWN_SHARE = 0.1


def spectra_for(network: str, sample_rate: int) -> Spectra:
    return Spectra(sample_rate, _MEL_BANDS if network == "transformer" else None)


class CtcNetwork(nn.Module):
    def __init__(self, config: CtcConfig, feat_dim: int, parts: Sequence[Sequence[str]]) -> None:
        """`parts` has an entry for each unit."""
        super().__init__()
        self.encoder: Transformer | Dfcnn = (
            Transformer(feat_dim, config.transformer)
            if config.network == "transformer"
            else Dfcnn(feat_dim, config.dfcnn)
        )
        self.output = UnitScores(self.encoder.out_dim, parts)

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities, [sequences, frames, units], and each sequence's frames."""
        hidden, lengths = self.encoder(features, lengths)
        return self._log_probabilities(hidden), lengths

    def middle_and_top(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """As `forward`, after what the lower half of a Transformer would say by itself."""
        assert isinstance(self.encoder, Transformer)
        middle, top, lengths = self.encoder.middle_and_top(features, lengths)
        return self._log_probabilities(middle), self._log_probabilities(top), lengths

    def _log_probabilities(self, hidden: Tensor) -> Tensor:
        scores: Tensor = self.output(hidden)
        return scores.float().log_softmax(2)


class UnitScores(nn.Linear):
    """A unit's weights are its own plus those of its parts, such as a syllable's final and tone."""

    has_part: Tensor
    own_share: Tensor

    def __init__(self, dim: int, parts: Sequence[Sequence[str]]) -> None:
        super().__init__(dim, len(parts))
        numbers = {part: n for n, part in enumerate(sorted({p for own in parts for p in own}))}
        self.register_buffer("has_part", torch.zeros(len(parts), len(numbers)), persistent=False)
        for unit, own in enumerate(parts):
            self.has_part[unit, [numbers[part] for part in own]] = 1
        self.part_weights = nn.Parameter(torch.zeros(len(numbers), dim)) if numbers else None
        # A unit with parts learns slowly by itself, or it would learn its few examples by heart.
        own_share = torch.tensor([[_OWN_SHARE if own else 1.0] for own in parts])
        self.register_buffer("own_share", own_share, persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        shared = 0 if self.part_weights is None else self.has_part @ self.part_weights
        return linear(input, self.own_share * self.weight + shared, self.bias)
