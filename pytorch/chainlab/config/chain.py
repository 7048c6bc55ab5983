"""The settings of the chain task."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    model_validator,
)

from chainlab.config.fields import (
    LIST,
    Count,
    CountOrZero,
    Counts,
    NonNegative,
    Positive,
    Section,
    built_in_or_own,
)
from chainlab.config.schedule import parse_schedule

_BUILT_IN_NETWORKS = ("tdnnf", "cnn_tdnnf", "conformer")
_NETWORKS_OF_MEL_BANDS = ("cnn_tdnnf", "conformer")


def _checked_schedule(value: object) -> str:
    parse_schedule(str(value))
    return str(value)


GmmKind = Literal["mono", "delta", "lda_mllt", "sat"]


class IvectorsConfig(Section):
    dim: Annotated[CountOrZero, Field(le=400)] = 0
    gaussians: Annotated[Count, Field(ge=2)] = 256
    max_utterances: Count | None = 30000


class MonophoneConfig(Section):
    iterations: Annotated[Count, Field(ge=2)] = 25
    gaussians: Count = 1000
    max_utterances: Count | None = 2000


class TriphoneConfig(Section):
    iterations: Annotated[Count, Field(ge=2)] = 20
    leaves: Count = 2500
    gaussians: Count = 15000
    max_utterances: Count | None = None


class LatticesConfig(Section):
    beam: Positive = 20.0
    min_active: CountOrZero = 200


class GmmConfig(Section):
    dir: Path | None = None
    mfcc_config: Path | None = None
    models: Annotated[list[GmmKind], LIST] = ["mono", "delta", "lda_mllt", "sat"]
    mono: MonophoneConfig = Field(default_factory=MonophoneConfig)
    delta: TriphoneConfig = Field(
        default_factory=lambda: TriphoneConfig(leaves=2000, gaussians=10000, max_utterances=5000)
    )
    lda_mllt: TriphoneConfig = Field(default_factory=lambda: TriphoneConfig(max_utterances=10000))
    sat: TriphoneConfig = Field(default_factory=TriphoneConfig)
    lattices: LatticesConfig = Field(default_factory=LatticesConfig)

    @model_validator(mode="after")
    def _check(self) -> Self:
        in_order = [kind for kind in ("delta", "lda_mllt", "sat") if kind in self.models]
        if self.models != ["mono", *in_order]:
            raise ValueError("models must be mono, then any of delta, lda_mllt, sat in that order")
        return self


class TreeConfig(Section):
    flat_start: bool = False
    leaves: Count = 3500
    phone_lm_order: Annotated[Count, Field(ge=2, le=4)] = 4
    phone_lm_states: CountOrZero = 2000
    random_sentences: Annotated[NonNegative, Field(le=10)] = 0.0


class EgsConfig(Section):
    chunk_widths: Counts = [140, 100, 60]
    tolerance: CountOrZero = 5
    constrained: bool = False
    validation_utterances: Count = 300
    copy_frames: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.tolerance:
            raise ValueError("tolerance must be at least 1, since frames are subsampled")
        return self


class ConformerConfig(Section):
    hidden_dim: Count = 128
    feed_forward_dim: Count = 256
    heads: Count = 4
    layers: Count = 4
    attention_context: Count = 3
    kernel_size: Count = 5

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.hidden_dim % self.heads:
            raise ValueError("hidden_dim must be a multiple of heads")
        if self.kernel_size % 2 == 0:
            raise ValueError("kernel_size must be odd")
        return self


class EncoderConfig(Section):
    layers: Count | None = None
    outputs: Annotated[Count, Field(le=4)] = 1
    precision: Literal["int8", "fp32", "auto", "bf16"] = "auto"
    """Stored configs may have the last two, which mean fp32."""
    tuning: bool | Literal["auto"] = False
    tuning_epochs: Count | None = None
    tuning_rate: Positive = 3e-4
    tuned_layers: CountOrZero = 0
    """Of stored models whose network holds the encoder's top layers."""


def needs_mfccs(network: object, model_input: object) -> bool:
    return network in _NETWORKS_OF_MEL_BANDS or model_input == "lda"


class ModelConfig(Section):
    encoder: Annotated[str, Field(min_length=1)] | None = None
    network: Annotated[str, built_in_or_own(*_BUILT_IN_NETWORKS)] = "tdnnf"
    options: dict[str, JsonValue] = {}
    input: Literal["batch_norm", "lda"] = "batch_norm"
    input_frames: Literal[1, 3] = 3
    lda_matrix: Path | None = None
    conv_channels: Counts = [16, 32]
    hidden_dim: Count = 384
    bottleneck_dim: Count = 64
    prefinal_dim: Count = 128
    kernel_sizes: Counts = [3, 3, 1, 3, 3, 3, 3]
    subsampling_factors: Counts = [1, 3, 1, 1, 1, 1, 1]
    bypass_scale: NonNegative = 0.66
    dropout_schedule: Annotated[str, BeforeValidator(_checked_schedule)] = "0,0@0.2,0.3@0.5,0"
    conformer: ConformerConfig = Field(default_factory=ConformerConfig)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.kernel_sizes) != len(self.subsampling_factors):
            raise ValueError(
                f"there are {len(self.kernel_sizes)} kernel_sizes and "
                f"{len(self.subsampling_factors)} subsampling_factors; give one of each per layer"
            )
        if self.options and self.is_built_in:
            raise ValueError("options are for a network of your own; name it in model.network")
        if self.network in _NETWORKS_OF_MEL_BANDS and self.input == "lda":
            raise ValueError(f"{self.network} works on mel bands, so its input must be batch_norm")
        if self.input_frames == 1 and (self.input == "lda" or self.network != "tdnnf"):
            raise ValueError("input_frames=1 is for network=tdnnf with input=batch_norm")
        if self.encoder and needs_mfccs(self.network, self.input):
            raise ValueError(
                "an encoder gives no mel bands; set network=tdnnf and input=batch_norm"
            )
        return self

    @property
    def is_built_in(self) -> bool:
        return self.network in _BUILT_IN_NETWORKS

    @property
    def subsampling(self) -> int | None:
        """None for a network of the user's own, which must be measured."""
        return math.prod(self.subsampling_factors) if self.is_built_in else None


class LossConfig(Section):
    leaky_hmm_coefficient: Annotated[float, Field(gt=0, lt=1)] = 0.1
    xent_regularize: NonNegative = 0.1
    l2_regularize: NonNegative = 0.0
    out_of_range_regularize: NonNegative = 0.01
    backend: Literal["auto", "numba", "torch", "triton", "kaldi"] = "auto"
    extra: Annotated[str, built_in_or_own()] | None = None
