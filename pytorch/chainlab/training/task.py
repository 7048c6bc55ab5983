"""What the training loop asks of a task."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from torch import Tensor, nn

from chainlab.training.media import Media

Selection = TypeVar("Selection")
"""Says which examples make a minibatch. Cheap, so that a whole epoch can be planned ahead."""
Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Outcome:
    """A minibatch's results. All are sums, so that they add up over minibatches and ranks."""

    losses: dict[str, Tensor]
    """By parameter group: each group descends its own loss."""
    weight: Tensor
    """What losses and metrics are divided by, such as the number of frames."""
    metrics: dict[str, Tensor]
    skipped: Tensor
    """How many examples were left out."""
    failed: Tensor
    """Whether the computation broke down, so that the step must not be taken."""


@dataclass(frozen=True)
class Phase:
    """A stretch of training that is counted in steps."""

    steps: int
    rates: Mapping[str, float]
    """The learning rates of the parameter groups that learn in it."""


class Task(ABC, Generic[Selection, Batch]):
    model: nn.Module
    """Holds every weight and buffer."""
    metric_names: tuple[str, ...]
    """Among them `objf`, where higher is better, which chooses the best epoch."""
    description: dict[str, Any]
    """Plain data that a checkpoint carries, enough to rebuild and use the model."""
    data_fingerprint: str
    """Changes if a position in the training plan would mean other examples."""
    phases: Sequence[Phase] = ()
    """If there are any, each is an epoch, and takes from its plan only as much as it needs."""

    def parameter_groups(self) -> dict[str, list[nn.Parameter]]:
        """Each group gets an optimiser of its own."""
        return {"model": [each for each in self.model.parameters() if each.requires_grad]}

    @abstractmethod
    def training_plan(self, epoch: int) -> Sequence[Selection]:
        """An epoch's minibatches: the same on every rank, and in every run with this seed."""

    @abstractmethod
    def validation_plan(self) -> Sequence[Selection]: ...

    @abstractmethod
    def load(self, selection: Selection, epoch: int | None) -> Batch:
        """`epoch` is None for validation. It may run in a fork, so it must change nothing."""

    @abstractmethod
    def evaluate(self, batch: Batch) -> Outcome: ...

    def idle_losses(self) -> dict[str, Tensor]:
        """Losses of no examples, by which a rank without data joins synchronised layers."""
        return {}

    def output_weights(self) -> Collection[str]:
        """The names of the tensors that have a part for each output, such as each pdf."""
        return ()

    def other_outputs(self, description: Mapping[str, Any], path: Path) -> str | None:
        """As "another tree", if the outputs of the model at `path` mean other things than ours."""
        return None

    def before_step(self, progress: float) -> None:
        """`progress` runs from 0 to 1 over the whole of training."""

    def after_update(self, step: int) -> None:
        """Called when a step has changed the weights."""

    def publish(self, directory: Path) -> None:
        """Put beside the checkpoints what their users need. Asked of one rank, after each epoch."""

    def scalars(self, totals: Mapping[str, float]) -> dict[str, float]:
        """What to show of the metrics' sums."""
        return {name: totals[name] / (totals["weight"] or math.nan) for name in self.metric_names}

    def media(self) -> Mapping[str, Media]:
        """By tag. Asked of one rank, after each validation."""
        return {}
