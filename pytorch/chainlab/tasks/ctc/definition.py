"""The CTC task: a recogniser of letters or syllables, which needs no lexicon and no alignments."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chainlab.config.data import CorpusConfig
from chainlab.config.schema import Config
from chainlab.tasks.definition import TaskDefinition

if TYPE_CHECKING:
    from chainlab.training.distributed.group import Group
    from chainlab.training.task import Task


class CtcDefinition(TaskDefinition):
    name = "ctc"

    def encoder_settings(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        from chainlab.tasks.ctc.sizing import settings_with_encoder

        return settings_with_encoder(defaults)

    def suggest_settings(self, corpus: CorpusConfig) -> dict[str, Any]:
        from chainlab.tasks.ctc.sizing import suggest_settings

        return suggest_settings(corpus)

    def trainer(self, given: Namespace, config: Config, group: "Group") -> "Task[Any, Any]":
        from chainlab.tasks.ctc.task import CtcTask

        return CtcTask(given.data, given.dev, config, group)

    def convert_network(self, bundle: Path, trust_code: bool) -> dict[str, Any]:
        from chainlab.tasks.ctc.conversion import convert_network

        return convert_network(bundle)
