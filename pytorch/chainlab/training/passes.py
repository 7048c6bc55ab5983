"""A task's forward and backward passes, under `DistributedDataParallel` if there are several ranks.

DDP reduces the gradients during a step's last backward pass, which every rank must make. So a rank
that has no minibatch makes an idle pass, whose losses are zero.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from chainlab.training.distributed.group import Group
from chainlab.training.task import Task

Losses = Mapping[str, Tensor]
"""By parameter group."""


class _Objective(nn.Module):
    """DDP must see all that lies between the weights and the losses, as one module's forward."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, compute: Callable[[], list[Tensor]]) -> list[Tensor]:
        return compute()


class Passes:
    def __init__(
        self, task: Task[Any, Any], group: Group, scale: Callable[[Tensor], Tensor]
    ) -> None:
        self._parameters, self._group, self._scale = task.parameter_groups(), group, scale
        self._objective: nn.Module = _Objective(task.model)
        if group.world_size > 1:
            # Newer torch would rename `broadcast_buffers`, but older torch lacks the new name.
            unwarned = warnings.catch_warnings(action="ignore", category=FutureWarning)
            with group.explaining_peer_errors(), unwarned:
                self._objective = DistributedDataParallel(
                    self._objective,
                    process_group=group.for_gradients(),
                    broadcast_buffers=False,  # `Buffers` weighs each rank's by its frames
                    # Phases and idle passes leave weights unused. This also keeps the buckets as
                    # they are, and with them the order of the sums, which an exact resume needs.
                    find_unused_parameters=True,
                )

    def run(self, forward: Callable[[], Losses], is_last: bool) -> None:
        """Add to the gradients. After a step's last pass, each rank has the mean of all ranks'."""
        learners: dict[Tensor, list[nn.Parameter]] = {}

        def distinct_losses() -> list[Tensor]:
            """Groups that descend the same loss share its pass."""
            for name, loss in forward().items():
                learners.setdefault(loss, []).extend(self._parameters[name])
            return list(learners)

        with self._reducing(is_last):
            losses = self._objective(distinct_losses)
            for number, parameters in enumerate(learners.values(), 1):
                scaled = self._scale(losses[number - 1])
                scaled.backward(inputs=parameters, retain_graph=number < len(learners))

    def idle_losses(self) -> Losses:
        name, (weight, *_) = next(iter(self._parameters.items()))
        return {name: 0 * weight.flatten()[0]}

    @contextmanager
    def _reducing(self, is_last: bool) -> Iterator[None]:
        if not isinstance(self._objective, DistributedDataParallel):
            yield
            return
        with self._group.explaining_peer_errors() if is_last else self._objective.no_sync():
            yield
