"""Which settings decide what a training learns, as against how long and where it runs."""

from typing import Any

from chainlab.config.loading import flatten
from chainlab.config.schema import Config

_SECTIONS = {
    "chain": ("model.", "spec_augment.", "loss.", "train."),
    "ctc": ("ctc.", "spec_augment.", "train."),
    "enhance": (
        *("enhance.", "features.sample_rate", "train."),
        *("augment.noise_dir", "augment.room_dir", "augment.min_snr", "augment.max_snr"),
    ),
}
_SET_BY_PHASES = {"train.learning_rate", "train.minibatch_size"}
_FREE_TO_CHANGE = {
    "loss.backend",
    "train.accumulate",
    "train.average_last",
    "train.checkpoint_every",
    "train.device",
    "train.epochs",
    "train.join_timeout",
    "train.keep_last",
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
    free = _FREE_TO_CHANGE | (_SET_BY_PHASES if config.task == "enhance" else set())
    return {
        key: value
        for key, value in flatten(config).items()
        if key.startswith(_SECTIONS[config.task]) and key not in free
    }
