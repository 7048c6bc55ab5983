"""The sections of the settings. docs/configuration.md explains them."""

from typing import Literal

from pydantic import (
    Field,
)

from chainlab.config.chain import (
    EgsConfig,
    EncoderConfig,
    GmmConfig,
    IvectorsConfig,
    LossConfig,
    ModelConfig,
    TreeConfig,
)
from chainlab.config.ctc import CtcConfig
from chainlab.config.data import (
    AugmentConfig,
    CorpusConfig,
    FeaturesConfig,
    LexiconConfig,
    LmConfig,
    TeacherConfig,
    TextConfig,
)
from chainlab.config.enhance import EnhanceConfig
from chainlab.config.fields import (
    Section,
)
from chainlab.config.training import DecodeConfig, SpecAugmentConfig, TrainConfig


class Sections(Section):
    version: Literal[1] = 1
    task: str = "chain"
    corpus: CorpusConfig = Field(default_factory=CorpusConfig)
    teacher: TeacherConfig = Field(default_factory=TeacherConfig)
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
    encoder: EncoderConfig = Field(default_factory=EncoderConfig)
    spec_augment: SpecAugmentConfig = Field(default_factory=SpecAugmentConfig)
    loss: LossConfig = Field(default_factory=LossConfig)
    ctc: CtcConfig = Field(default_factory=CtcConfig)
    enhance: EnhanceConfig = Field(default_factory=EnhanceConfig)
    train: TrainConfig = Field(default_factory=TrainConfig)
    decode: DecodeConfig = Field(default_factory=DecodeConfig)

    @property
    def can_tune_encoder(self) -> bool:
        """The network must take the encoder's frames as they come."""
        is_plain = self.features.cmvn == "none" and not self.ivectors.dim
        return bool(self.model.encoder) and is_plain and not self.encoder.tuned_layers
