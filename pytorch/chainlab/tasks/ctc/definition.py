"""The CTC task: a recogniser of letters or syllables, which needs no lexicon and no alignments."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chainlab.config.schema import Config
from chainlab.tasks.definition import TaskDefinition

if TYPE_CHECKING:
    from chainlab.tasks.survey import Survey
    from chainlab.training.distributed.group import Group
    from chainlab.training.task import Task


class CtcDefinition(TaskDefinition):
    name = "ctc"

    def encoder_settings(self, defaults: Mapping[str, Any], hours: float) -> dict[str, Any]:
        from chainlab.tasks.ctc.sizing import settings_with_encoder

        return settings_with_encoder(defaults)

    def settings_for(self, survey: "Survey") -> dict[str, Any]:
        from chainlab.tasks.ctc.sizing import settings_for

        return settings_for(survey.hours, survey.typical_seconds)

    def trainer(self, given: Namespace, config: Config, group: "Group") -> "Task[Any, Any]":
        from chainlab.tasks.ctc.task import CtcTask

        return CtcTask(given.data, given.dev, config, group)

    def convert_network(self, bundle: Path, trust_code: bool) -> dict[str, Any]:
        from chainlab.tasks.ctc.conversion import convert_network

        return convert_network(bundle)
