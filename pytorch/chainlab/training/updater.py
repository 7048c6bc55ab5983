"""One optimisation step over all ranks: gradients, the checks on them, and the update."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

import torch

from chainlab.config.training import TrainConfig
from chainlab.training.distributed.group import Group
from chainlab.training.optimisers import ScheduledOptimiser
from chainlab.training.passes import Losses, Passes
from chainlab.training.precision import autocast_type
from chainlab.training.replica import Buffers, Gradients
from chainlab.training.task import Task
from chainlab.training.totals import Tally, Totals

# Losses are sums over thousands of frames, so they need far less scaling than a mean does.
_INITIAL_LOSS_SCALE = 2.0**6


class Updater:
    """Call `backward` for each of this rank's passes, then `combine`, then `finish`."""

    def __init__(self, task: Task[Any, Any], config: TrainConfig, group: Group) -> None:
        self._config = config
        self._group = group
        self._dtype = autocast_type(config.precision, group.device)
        # Muon's step is taken in this type, so ranks that chose unlike ones would drift apart.
        if len(set(group.gather(str(self._dtype)))) > 1:
            self._dtype = None
        self._parameters = task.parameter_groups()
        self._optimisers = {
            name: ScheduledOptimiser(parameters, config)
            for name, parameters in self._parameters.items()
        }
        self._scaler = torch.amp.GradScaler(
            group.device.type, _INITIAL_LOSS_SCALE, enabled=config.precision == "fp16"
        )
        self._model, self._buffers = task.model, Buffers(task.model, group.device)
        self.gradients = Gradients([each for part in self._parameters.values() for each in part])
        self.passes = Passes(task, group, self._scaler.scale)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self._group.device.type, self._dtype, enabled=self._dtype is not None)

    def backward(self, forward: Callable[[], Losses], is_last: bool) -> None:
        def cast_forward() -> Losses:
            with self.autocast():
                return forward()

        self.passes.run(cast_forward, is_last)

    def combine(self, tally: Tally) -> Totals:
        """Leave on every rank the gradient per unit of weight, and return all ranks' totals.

        They count a failure if anything is not finite. This is where a step waits for a GPU.
        """
        is_sound = self._buffers.merge(self._group, tally) & (tally["weight"] > 0)
        self.gradients.flat.div_(tally["weight"] / self._group.world_size)
        if self._scaler.is_enabled():
            self.gradients.flat.masked_fill_(tally["weight"] == 0, 0)  # that is no overflow
            for each in self._optimisers.values():
                self._scaler.unscale_(each.optimiser)
            self._scaler.update()
        is_sound &= torch.stack(self.gradients.flat.aminmax()).isfinite().all()
        tally["failed"].add_(~is_sound)
        return tally.read()

    def finish(self, update: bool, rates: Mapping[str, float]) -> None:
        """Update the groups that have a rate, or else undo what the step's forward passes did."""
        if update:
            self.gradients.flat.clamp_(-self._config.clip_value, self._config.clip_value)
            with self.autocast() if self._config.optimiser == "muon" else nullcontext():
                for name, rate in rates.items():
                    self._optimisers[name].step(rate)
            self._buffers.accept()
        else:
            self._buffers.restore()
        self.gradients.flat.zero_()

    def state_dict(self) -> dict[str, Any]:
        optimisers = {name: each.optimiser.state_dict() for name, each in self._optimisers.items()}
        return {"optimisers": optimisers, "scaler": self._scaler.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name, each in self._optimisers.items():
            each.optimiser.load_state_dict(state["optimisers"][name])
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])

    def accept_buffers(self) -> None:
        """Call after loading weights: a skipped step goes back to the buffers as they are now."""
        self._buffers = Buffers(self._model, self._group.device)
