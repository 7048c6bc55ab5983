"""All settings together, as their task allows them."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from chainlab.config.sections import Sections
from chainlab.config.tasks import TASK_RULES, TaskRules


def _checked_task(name: str) -> str:
    if name not in TASK_RULES:
        raise ValueError(f"expected {' or '.join(map(repr, TASK_RULES))}")
    return name


class Config(Sections):
    task: Annotated[str, AfterValidator(_checked_task)] = "chain"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.decode.checkpoint == "averaged" and self.train.average_last == 1:
            raise ValueError("decode.checkpoint is averaged, so set train.average_last above 1")
        self.task_rules.check(self)
        return self

    @property
    def task_rules(self) -> TaskRules:
        return TASK_RULES[self.task]
