"""All settings together, section by section. docs/configuration.md explains them."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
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
from chainlab.tasks.definition import TaskDefinition
from chainlab.tasks.registry import TASKS


def _checked_task(name: str) -> str:
    if name not in TASKS:
        raise ValueError(f"expected {' or '.join(map(repr, TASKS))}")
    return name


class Config(Section):
    version: Literal[1] = 1
    task: Annotated[str, AfterValidator(_checked_task)] = "chain"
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

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.decode.checkpoint == "averaged" and self.train.average_last == 1:
            raise ValueError("decode.checkpoint is averaged, so set train.average_last above 1")
        if self.model.encoder and not self.task_definition.encoder_settings({}):
            raise ValueError(f"the {self.task} task takes no model.encoder; drop it")
        self.task_definition.check(self)
        return self

    @property
    def task_definition(self) -> TaskDefinition:
        return TASKS[self.task]
