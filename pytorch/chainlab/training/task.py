"""What the training loop asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from torch import Tensor, nn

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


class Task(ABC, Generic[Selection, Batch]):
    model: nn.Module
    """Holds every weight and buffer."""
    metric_names: tuple[str, ...]
    """Among them `objf`, where higher is better, which chooses the best epoch."""
    description: dict[str, Any]
    """Plain data that a checkpoint carries, enough to rebuild and use the model."""
    data_fingerprint: str
    """Changes if a position in the training plan would mean other examples."""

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
        """Called in a background thread. `epoch` is None for validation."""

    @abstractmethod
    def evaluate(self, batch: Batch) -> Outcome: ...

    @abstractmethod
    def idle_losses(self) -> dict[str, Tensor]:
        """Losses of no examples, by which a rank without data joins synchronised layers."""

    @abstractmethod
    def before_step(self, progress: float) -> None:
        """`progress` runs from 0 to 1 over the whole of training."""

    @abstractmethod
    def after_update(self, step: int) -> None: ...
