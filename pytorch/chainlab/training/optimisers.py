"""The optimiser that `train.optimiser` names, which may be the user's own."""

from functools import partial
from typing import Any

import torch
from torch import nn

from chainlab.acoustics.own_network import own_definition
from chainlab.config.training import TrainConfig
from chainlab.errors import ChainlabError
from chainlab.training.muon import Muon

_BUILT_IN = {"adamw": partial(torch.optim.AdamW, fused=True), "muon": partial(Muon, fused=True)}


class ScheduledOptimiser:
    """Groups that an optimiser gives rates of their own keep them, in proportion."""

    def __init__(self, parameters: list[nn.Parameter], config: TrainConfig) -> None:
        name, rate = config.optimiser, config.learning_rate
        make: Any = _BUILT_IN.get(name) or own_definition(name, "train.optimiser")
        try:
            self.optimiser = make(parameters, lr=rate, weight_decay=config.weight_decay)
        except TypeError as error:
            problem = f"{name} cannot be called with (parameters, lr=, weight_decay=): {error}"
            raise ChainlabError(f"{problem}; check train.optimiser") from None
        if not isinstance(self.optimiser, torch.optim.Optimizer):
            raise ChainlabError(f"{name} must give a torch.optim.Optimizer; check train.optimiser")
        groups = self.optimiser.param_groups
        self._settings = [(group["lr"] / rate, group.get("weight_decay")) for group in groups]

    def step(self, rate: float) -> None:
        # The decay too, since a checkpoint that was trained with other settings brings its own.
        for group, (share, decay) in zip(self.optimiser.param_groups, self._settings, strict=True):
            group.update(lr=share * rate, weight_decay=decay)
        self.optimiser.step()
