"""The enhancement task: a network that removes noise and reverberation from speech."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from chainlab.tasks.definition import TaskDefinition

if TYPE_CHECKING:
    from chainlab.config.schema import Config
    from chainlab.training.distributed.group import Group
    from chainlab.training.task import Task


class EnhanceDefinition(TaskDefinition):
    name = "enhance"
    extra_modules = ("pyroomacoustics", "pystoi")
    always_reverberates = True
    learned_settings = (
        *("enhance.", "features.sample_rate"),
        *("augment.noise_dir", "augment.room_dir", "augment.min_snr", "augment.max_snr"),
    )
    # Its phases say these.
    unused_settings = (
        "train.epochs",
        "train.learning_rate",
        "train.minibatch_size",
        "train.long_eg_frames",
    )

    def check(self, config: "Config") -> None:
        super().check(config)
        if config.train.average_last > 1:
            raise ValueError("an enhancer's phases cannot be averaged; drop train.average_last")

    def trainer(self, given: Namespace, config: "Config", group: "Group") -> "Task[Any, Any]":
        from chainlab.tasks.enhance.task import EnhanceTask

        return EnhanceTask(given.data, given.dev, config, group)
