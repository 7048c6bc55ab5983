"""The settings that the tasks share in stages 6 to 8."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from chainlab.config.fields import (
    Count,
    CountOrZero,
    NonNegative,
    Positive,
    Section,
    built_in_or_own,
)


class SpecAugmentConfig(Section):
    band_masks: Annotated[NonNegative, Field(le=100)] = 0.0
    max_bands: Count = 8
    time_masks_per_second: Annotated[NonNegative, Field(le=100)] = 0.0
    max_frames: Count = 10
    frequency_warp: Annotated[NonNegative, Field(le=4)] = 0.0
    equaliser_db: Annotated[NonNegative, Field(le=20)] = 0.0


class TrainConfig(Section):
    epochs: Count = 6
    max_steps: Count | None = None
    minibatch_size: Count = 32
    minibatch_seconds: Positive | None = None
    long_eg_frames: Count | None = None
    accumulate: Count = 1
    optimiser: Annotated[str, built_in_or_own("adamw", "muon")] = "adamw"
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
    loader_workers: CountOrZero | None = None
    validate_every: Count = 500
    checkpoint_every: Count = 500
    keep_last: Count = 3
    timeout: Positive = 600.0
    join_timeout: Positive = 3600.0


class DecodeConfig(Section):
    checkpoint: Literal["best", "last", "averaged"] = "best"
    metric: Literal["wer", "cer", "uer"] = "wer"
    decoder: Literal["own", "kaldi"] = "kaldi"
    beam: Positive | None = 15.0
    lattice_beam: Positive | None = 8.0
    max_active: Annotated[Count, Field(ge=201)] | None = 7000
    beam_size: Annotated[Count, Field(le=10000)] = 1
    use_lm: bool = False
    second_pass: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.use_lm and self.beam_size == 1:
            raise ValueError("greedy search has no use for an LM; set beam_size, to 20 or so")
        return self
