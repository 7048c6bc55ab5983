"""The chain task: a hybrid recogniser, trained by LF-MMI."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chainlab.config.chain import needs_mfccs
from chainlab.config.schema import Config
from chainlab.tasks.definition import TaskDefinition

if TYPE_CHECKING:
    from chainlab.tasks.survey import Survey
    from chainlab.training.distributed.group import Group
    from chainlab.training.task import Task


class ChainDefinition(TaskDefinition):
    name = "chain"

    def settings_for(self, survey: "Survey") -> dict[str, Any]:
        from chainlab.tasks.chain.sizing import settings_for

        return settings_for(survey)

    def needs_spectra(self, given: Mapping[str, Any]) -> bool:
        return needs_mfccs(given.get("model.network"), given.get("model.input"))

    def encoder_settings(self, defaults: Mapping[str, Any], hours: float) -> dict[str, Any]:
        from chainlab.tasks.chain.encoder_sizing import settings_with_encoder

        return settings_with_encoder(defaults, hours)

    def trainer(self, given: Namespace, config: Config, group: "Group") -> "Task[Any, Any]":
        from chainlab.tasks.chain.task import ChainTask

        return ChainTask(given.egs, given.den_fst, given.directory, config, group)

    def convert_network(self, bundle: Path, trust_code: bool) -> dict[str, Any]:
        from chainlab.tasks.chain.conversion import convert_network

        return convert_network(bundle, trust_code)
