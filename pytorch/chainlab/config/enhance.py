"""The settings of the enhancement task."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chainlab.config.fields import (
    Count,
    CountOrZero,
    NonNegative,
    OddCount,
    Positive,
    Section,
    Share,
)


class WavenetConfig(Section):
    hop: Literal[1, 32, 64, 128, 256] = 128
    stacks: Count = 2
    layers: Annotated[Count, Field(le=12)] = 4
    channels: Count = 96
    split_bands: bool = False

    @property
    def dilations(self) -> list[int]:
        return [2**layer for layer in range(self.layers)] * self.stacks


class PostnetConfig(Section):
    layers: Annotated[Count, Field(ge=2)] = 3
    kernel_size: OddCount = 15
    channels: Count = 16


class PhaseConfig(Section):
    steps: CountOrZero = 1000
    minibatch_size: Count = 8
    learning_rate: Positive = 1e-3
    reverb_share: Share = 0.3
    speed_change: Annotated[NonNegative, Field(le=0.5)] = 0.1
    drr_change: Annotated[NonNegative, Field(le=30)] = 6.0


class AdversarialPhaseConfig(PhaseConfig):
    discriminator_learning_rate: Positive = 1e-3


class PhasesConfig(Section):
    wavenet: PhaseConfig = Field(default_factory=PhaseConfig)
    postnet: PhaseConfig = Field(default_factory=lambda: PhaseConfig(learning_rate=3e-4))
    adversarial: AdversarialPhaseConfig = Field(
        default_factory=lambda: AdversarialPhaseConfig(learning_rate=5e-5)
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.in_order:
            raise ValueError("at least one phase must have steps")
        return self

    @property
    def in_order(self) -> list[tuple[str, PhaseConfig]]:
        """Those that have steps."""
        return [(name, phase) for name, phase in self if phase.steps]


class EnhanceConfig(Section):
    crop_seconds: Annotated[float, Field(ge=0.5, le=30)] = 2.0
    simulated_rooms: Annotated[Count, Field(ge=10)] = 100
    hold_out: Literal["files", "kinds"] = "files"
    synthetic_share: Share = 0.0
    babble_share: Share = 0.0
    quiet_share: Share = 0.0
    clean_share: Share = 0.0
    damage_share: Share = 0.0
    clean_snr: Positive | None = None
    wavenet: WavenetConfig = Field(default_factory=WavenetConfig)
    postnet: PostnetConfig = Field(default_factory=PostnetConfig)
    discriminator_channels: Annotated[Count, Field(multiple_of=4)] = 4
    spectrogram_weight: NonNegative = 0.1
    snr_weight: NonNegative = 0.0
    adversarial_weight: NonNegative = 0.005
    feature_weight: NonNegative = 0.05
    phases: PhasesConfig = Field(default_factory=PhasesConfig)
