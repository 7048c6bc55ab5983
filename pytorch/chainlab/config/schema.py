"""Every setting, with its type and default. docs/configuration.md explains them."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    model_validator,
)

from chainlab.config.ctc import CtcConfig
from chainlab.config.enhance import EnhanceConfig
from chainlab.config.fields import (
    LIST,
    Count,
    CountOrZero,
    Counts,
    NonNegative,
    Positive,
    Section,
    Share,
)
from chainlab.config.schedule import parse_schedule

SUBSAMPLING = 3
"""Input frames per output frame in the recipes' trees and egs."""
_BUILT_IN_NETWORKS = ("tdnnf", "cnn_tdnnf")


def _checked_schedule(value: object) -> str:
    parse_schedule(str(value))
    return str(value)


def _checked_network(name: str) -> str:
    if name not in _BUILT_IN_NETWORKS and not all(name.rpartition(":")):
        raise ValueError("expected tdnnf, cnn_tdnnf, FILE.py:CLASS or MODULE:CLASS")
    return name


Speed = Annotated[float, Field(ge=0.5, le=2)]
GmmKind = Literal["mono", "delta", "lda_mllt", "sat"]


class CorpusConfig(Section):
    name: Annotated[str, Field(pattern=r"^\w+$")] = "prompts"
    dir: Path | None = None
    extra_dirs: list[Path] = []


class TextConfig(Section):
    case: Literal["auto", "upper", "lower", "keep"] = "auto"
    punctuation: Literal["remove", "keep"] = "remove"


class LexiconConfig(Section):
    source: Literal["auto", "cmudict", "graphemes"] = "auto"
    file: Path | None = None
    lang_dir: Path | None = None
    extra_words: Path | None = None
    silence_probability: Annotated[float, Field(gt=0, lt=1)] = 0.5

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.lang_dir and (self.file or self.extra_words):
            raise ValueError("a lang_dir has its own lexicon; drop it, or file and extra_words")
        return self


class LmConfig(Section):
    order: Annotated[Count, Field(le=6)] = 3
    smoothing: Literal["witten_bell", "kneser_ney"] = "witten_bell"
    from_corpus: bool = False
    arpa: Path | None = None
    rescoring_arpa: Path | None = None


class FeaturesConfig(Section):
    sample_rate: Annotated[int, Field(ge=8000, le=48000)] = 16000
    speeds: Annotated[list[Speed], LIST, Field(min_length=1)] = [0.9, 1.0, 1.1]
    min_volume: Positive = 0.125
    max_volume: Positive = 2.0
    cmvn: Literal["none", "speaker"] = "none"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_volume > self.max_volume:
            raise ValueError("min_volume must not exceed max_volume")
        if len(set(self.speeds)) < len(self.speeds):
            raise ValueError("speeds must differ from each other")
        return self


class AugmentConfig(Section):
    noise_dir: Path | None = None
    noise_share: Share = 0.3
    min_snr: float = 5.0
    max_snr: float = 25.0
    reverb_share: Share = 0.0
    room_dir: Path | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_snr > self.max_snr:
            raise ValueError("min_snr must not exceed max_snr")
        return self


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

    @model_validator(mode="after")
    def _check(self) -> Self:
        if 2 * self.tolerance < SUBSAMPLING - 1:
            raise ValueError("tolerance must be at least 1, since frames are subsampled")
        return self


class ModelConfig(Section):
    network: Annotated[str, AfterValidator(_checked_network)] = "tdnnf"
    options: dict[str, JsonValue] = {}
    input: Literal["batch_norm", "lda"] = "batch_norm"
    lda_matrix: Path | None = None
    conv_channels: Counts = [16, 32]
    hidden_dim: Count = 384
    bottleneck_dim: Count = 64
    prefinal_dim: Count = 128
    kernel_sizes: Counts = [3, 3, 1, 3, 3, 3, 3]
    subsampling_factors: Counts = [1, 3, 1, 1, 1, 1, 1]
    bypass_scale: NonNegative = 0.66
    dropout_schedule: Annotated[str, BeforeValidator(_checked_schedule)] = "0,0@0.2,0.3@0.5,0"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.kernel_sizes) != len(self.subsampling_factors):
            raise ValueError(
                f"there are {len(self.kernel_sizes)} kernel_sizes and "
                f"{len(self.subsampling_factors)} subsampling_factors; give one of each per layer"
            )
        if self.options and self.is_built_in:
            raise ValueError("options are for a network of your own; name it in model.network")
        if self.network == "cnn_tdnnf" and self.input == "lda":
            raise ValueError("cnn_tdnnf works on mel bands, so its input must be batch_norm")
        return self

    @property
    def is_built_in(self) -> bool:
        return self.network in _BUILT_IN_NETWORKS

    @property
    def subsampling(self) -> int:
        return math.prod(self.subsampling_factors)


class SpecAugmentConfig(Section):
    band_masks: Annotated[NonNegative, Field(le=100)] = 0.0
    max_bands: Count = 8
    time_masks_per_second: Annotated[NonNegative, Field(le=100)] = 0.0
    max_frames: Count = 10


class LossConfig(Section):
    leaky_hmm_coefficient: Annotated[float, Field(gt=0, lt=1)] = 0.1
    xent_regularize: NonNegative = 0.1
    l2_regularize: NonNegative = 0.0
    out_of_range_regularize: NonNegative = 0.01
    backend: Literal["auto", "numba", "torch", "triton", "kaldi"] = "auto"


class TrainConfig(Section):
    epochs: Count = 6
    max_steps: Count | None = None
    minibatch_size: Count = 32
    accumulate: Count = 1
    learning_rate: Positive = 1e-3
    lr_schedule: Literal["epoch", "cosine"] = "epoch"
    warmup_steps: CountOrZero = 0
    lr_decay: Annotated[Positive, Field(le=1)] = 0.4
    lr_scaling: Literal["sqrt", "linear", "none"] = "sqrt"
    weight_decay: NonNegative = 0.01
    clip_value: Positive = 5.0
    average_last: Count = 1
    seed: CountOrZero = 0
    init_from: Path | None = None
    precision: Literal["fp32", "bf16", "fp16", "auto"] = "fp32"
    sync_batch_norm: bool = False
    device: Literal["auto", "cpu", "cuda"] = "auto"
    world_size: Count | None = None
    validate_every: Count = 500
    checkpoint_every: Count = 500
    keep_last: Count = 3
    timeout: Positive = 600.0
    join_timeout: Positive = 3600.0


class DecodeConfig(Section):
    checkpoint: Literal["best", "last", "averaged"] = "best"
    metric: Literal["wer", "cer", "uer"] = "wer"
    beam: Positive = 15.0
    lattice_beam: Positive = 8.0
    max_active: Annotated[Count, Field(ge=201)] = 7000
    beam_size: Annotated[Count, Field(le=10000)] = 1
    use_lm: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.use_lm and self.beam_size == 1:
            raise ValueError("greedy search has no use for an LM; set beam_size, to 20 or so")
        return self


class Config(Section):
    version: Literal[1] = 1
    task: Literal["chain", "ctc", "enhance"] = "chain"
    corpus: CorpusConfig = Field(default_factory=CorpusConfig)
    text: TextConfig = Field(default_factory=TextConfig)
    lexicon: LexiconConfig = Field(default_factory=LexiconConfig)
    lm: LmConfig = Field(default_factory=LmConfig)
    features: FeaturesConfig = Field(default_factory=FeaturesConfig)
    augment: AugmentConfig = Field(default_factory=AugmentConfig)
    ivectors: IvectorsConfig = Field(default_factory=IvectorsConfig)
    gmm: GmmConfig = Field(default_factory=GmmConfig)
    tree: TreeConfig = Field(default_factory=TreeConfig)
    egs: EgsConfig = Field(default_factory=EgsConfig)
    model: ModelConfig = Field(default_factory=ModelConfig)
    spec_augment: SpecAugmentConfig = Field(default_factory=SpecAugmentConfig)
    loss: LossConfig = Field(default_factory=LossConfig)
    ctc: CtcConfig = Field(default_factory=CtcConfig)
    enhance: EnhanceConfig = Field(default_factory=EnhanceConfig)
    train: TrainConfig = Field(default_factory=TrainConfig)
    decode: DecodeConfig = Field(default_factory=DecodeConfig)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.decode.checkpoint == "averaged" and self.train.average_last == 1:
            raise ValueError("decode.checkpoint is averaged, so set train.average_last above 1")
        if self.augment.room_dir and not (self.augment.reverb_share or self.task == "enhance"):
            raise ValueError("augment.room_dir is of no use while reverb_share is 0; try 0.3")
        if self.decode.metric == "uer" and self.task != "ctc":
            raise ValueError("decode.metric uer counts a CTC model's units; choose wer or cer")
        if self.task == "ctc" and self.decode.use_lm and self.lm.order == 1:
            raise ValueError("beam search needs an lm.order of 2 or more")
        if self.task == "enhance" and self.train.average_last > 1:
            raise ValueError("an enhancer's phases cannot be averaged; drop train.average_last")
        return self
