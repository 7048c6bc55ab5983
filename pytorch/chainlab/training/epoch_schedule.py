"""How long each epoch is, which minibatches a step takes, and at which learning rates."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence, Sized
from typing import Any

from chainlab.config.training import TrainConfig
from chainlab.training.schedule import learning_rate
from chainlab.training.state import TrainingState
from chainlab.training.task import Phase, Task


class EpochSchedule(ABC):
    epochs: int
    stride: int
    """How far a step moves the position in the epoch."""

    def __init__(self, config: TrainConfig, world_size: int) -> None:
        self._config, self._world_size = config, world_size
        self._per_step = world_size * config.accumulate

    @staticmethod
    def of(task: Task[Any, Any], config: TrainConfig, world_size: int) -> "EpochSchedule":
        if task.phases:
            return _ByPhases(config, world_size, task.phases)
        return _ByPasses(config, world_size, task.parameter_groups())

    def minibatches(self, position: int, plan: Sized) -> range:
        """The numbers in the plan of those that the step at `position` takes, on all ranks."""
        first = position * self._per_step // self.stride
        return range(first, min(first + self._per_step, len(plan)))

    @abstractmethod
    def length(self, epoch: int, plan: Sized) -> int: ...

    @abstractmethod
    def progress(self, epoch: int, fraction: float) -> float:
        """From 0 to 1 over the whole of training."""

    @abstractmethod
    def rates(self, state: TrainingState, fraction: float | None) -> dict[str, float]:
        """For the parameter groups that learn now; with None, as the epoch began, warm-up aside."""


class _ByPasses(EpochSchedule):
    """An epoch is a pass over the data. The position counts minibatches, so that none is skipped
    or repeated if the world size changes.
    """

    def __init__(self, config: TrainConfig, world_size: int, groups: Collection[str]) -> None:
        super().__init__(config, world_size)
        self.epochs, self.stride, self._groups = config.epochs, self._per_step, list(groups)

    def length(self, epoch: int, plan: Sized) -> int:
        return len(plan)

    def progress(self, epoch: int, fraction: float) -> float:
        return (epoch + fraction) / self.epochs

    def rates(self, state: TrainingState, fraction: float | None) -> dict[str, float]:
        step = None if fraction is None else state.step
        rate = learning_rate(self._config, state.epoch + (fraction or 0), self._world_size, step)
        return dict.fromkeys(self._groups, rate)


class _ByPhases(EpochSchedule):
    """An epoch is a phase, with a warm-up and a schedule of its own. The position counts steps."""

    def __init__(self, config: TrainConfig, world_size: int, phases: Sequence[Phase]) -> None:
        super().__init__(config, world_size)
        self.epochs, self.stride, self._phases = len(phases), 1, phases

    def length(self, epoch: int, plan: Sized) -> int:
        return self._phases[epoch].steps

    def progress(self, epoch: int, fraction: float) -> float:
        steps = [phase.steps for phase in self._phases]
        return (sum(steps[:epoch]) + fraction * steps[epoch]) / sum(steps)

    def rates(self, state: TrainingState, fraction: float | None) -> dict[str, float]:
        alone = self._config.model_copy(update={"epochs": 1, "learning_rate": 1.0})
        step = None if fraction is None else state.position
        factor = learning_rate(alone, fraction or 0, self._world_size, step)
        return {group: rate * factor for group, rate in self._phases[state.epoch].rates.items()}
