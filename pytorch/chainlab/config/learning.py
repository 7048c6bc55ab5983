"""Which settings decide what a training learns, as against how long and where it runs."""

from typing import Any

from chainlab.config.loading import flatten
from chainlab.config.schema import Config

_FREE_TO_CHANGE = {
    "loss.backend",
    "train.accumulate",
    "train.average_last",
    "train.checkpoint_every",
    "train.device",
    "train.epochs",
    "train.join_timeout",
    "train.keep_last",
    "train.loader_workers",
    "train.lr_scaling",
    "train.max_steps",
    "train.precision",
    "train.sync_batch_norm",
    "train.timeout",
    "train.validate_every",
    "train.world_size",
}


def learning_settings(config: Config) -> dict[str, Any]:
    """The settings that a training must keep from start to end."""
    task = config.task_rules
    free = _FREE_TO_CHANGE.union(task.unused_settings)
    return {
        key: value
        for key, value in flatten(config).items()
        if key.startswith((*task.learned_settings, "train.")) and key not in free
    }
