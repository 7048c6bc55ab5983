"""The enhancement task: a network that removes noise and reverberation from speech."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chainlab.config.schema import Config
from chainlab.tasks.definition import TaskDefinition

if TYPE_CHECKING:
    from chainlab.training.distributed.group import Group
    from chainlab.training.task import Task


class EnhanceDefinition(TaskDefinition):
    name = "enhance"

    def trainer(self, given: Namespace, config: Config, group: "Group") -> "Task[Any, Any]":
        from chainlab.tasks.enhance.task import EnhanceTask

        return EnhanceTask(given.data, given.dev, config, group)

    def convert_network(self, bundle: Path, trust_code: bool) -> dict[str, Any]:
        from chainlab.tasks.enhance.conversion import convert_network

        return convert_network(bundle)
