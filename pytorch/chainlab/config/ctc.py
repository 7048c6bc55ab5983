"""The settings of the CTC task."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chainlab.config.fields import (
    LIST,
    Count,
    CountOrZero,
    Counts,
    NonNegative,
    OddCount,
    Positive,
    Section,
    Share,
)

Dropout = Annotated[NonNegative, Field(lt=1)]


class TransformerConfig(Section):
    hidden_dim: Count = 144
    heads: Count = 4
    feed_forward_dim: Count = 384
    layers: Count = 4
    subsampling: Literal[2, 4, 8] = 4
    dropout: Dropout = 0.1
    convolution_module: bool = False
    intermediate_weight: Annotated[NonNegative, Field(lt=1)] = 0.0
    front_channels: Annotated[list[Count], LIST] = []
    position_kernel: OddCount = 15
    attention_every: CountOrZero = 1

    @property
    def halvings(self) -> int:
        return self.subsampling.bit_length() - 1

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.hidden_dim % self.heads:
            raise ValueError("hidden_dim must be a multiple of heads")
        if 0 < len(self.front_channels) < self.halvings:
            raise ValueError(f"front_channels needs {self.halvings} numbers or more, or none")
        return self


class DfcnnConfig(Section):
    channels: Annotated[Counts, Field(min_length=4, max_length=4)] = [8, 16, 32, 32]
    projection_dim: Count = 256
    lstm_layers: CountOrZero = 0
    lstm_dim: Count = 128
    dropout: Dropout = 0.1


class CtcConfig(Section):
    units: Literal["characters", "jamo", "pinyin"] = "characters"
    network: Literal["transformer", "dfcnn"] = "transformer"
    max_seconds: Positive = 40.0
    blank_warmup: Share = 0.0
    time_stretch: Annotated[NonNegative, Field(le=0.5)] = 0.0
    transformer: TransformerConfig = Field(default_factory=TransformerConfig)
    dfcnn: DfcnnConfig = Field(default_factory=DfcnnConfig)
