"""The learning rate, and the random state of each minibatch: both follow from the position."""

import math
import random

import numpy as np
import torch

from chainlab.config.training import TrainConfig

_SCALING_POWERS = {"none": 0.0, "sqrt": 0.5, "linear": 1.0}


def learning_rate(
    config: TrainConfig, epoch: float, world_size: int, step: int | None = None
) -> float:
    """`epoch` has a fraction within an epoch; `step` counts those done, if warm-up is to apply."""
    if config.lr_schedule == "cosine":
        decay = (1 + math.cos(math.pi * min(epoch / config.epochs, 1))) / 2
    else:
        decay = config.lr_decay ** int(epoch)
    warmup = 1 if step is None else min(1, (step + 1) / (config.warmup_steps + 1))
    scaling = world_size ** _SCALING_POWERS[config.lr_scaling]
    return float(config.learning_rate * scaling * decay * warmup)


def seed_generators(*position: int) -> None:
    """Seed torch, NumPy and Python from a position in training.

    Dropout then depends on the minibatch alone, not on which rank has it or on what ran before,
    so the position is all the random state that a checkpoint needs.
    """
    seed = int(np.random.SeedSequence(position).generate_state(1)[0])
    torch.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)
