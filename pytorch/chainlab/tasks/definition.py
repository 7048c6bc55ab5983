"""What the recipe and the trainer ask of a task, so that they never need to ask which it is.

Every run reads the definitions, so they import what needs torch only when it is asked for.
"""

from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from chainlab.config.schema import Config

if TYPE_CHECKING:
    from chainlab.tasks.survey import Survey
    from chainlab.training.distributed.group import Group
    from chainlab.training.task import Task


class TaskDefinition(ABC):
    name: ClassVar[str]
    """That of its rules in `config/tasks.py`."""

    def encoder_settings(self, defaults: Mapping[str, Any], hours: float) -> dict[str, Any]:
        """What `model.encoder` changes in `defaults`. Empty if the task takes no encoder."""
        return {}

    def needs_spectra(self, given: Mapping[str, Any]) -> bool:
        """Whether the `given` settings name a network that cannot take an encoder's frames."""
        return False

    def settings_for(self, survey: "Survey") -> dict[str, Any]:
        """Defaults that suit the user's own corpus."""
        return {}

    @abstractmethod
    def trainer(self, given: Namespace, config: Config, group: "Group") -> "Task[Any, Any]":
        """`given` has its rules' `training_inputs`, and the training's `directory`."""

    @abstractmethod
    def convert_network(self, bundle: Path, trust_code: bool) -> dict[str, Any]:
        """Write the checkpoint in `bundle` as ONNX there, and return entries for the manifest."""
