"""A task's forward and backward passes, under `DistributedDataParallel` if there are several ranks.

DDP reduces the gradients during a step's last backward pass, which every rank must make, and which
must reach every weight. Phases, heads and ranks without a minibatch leave weights unused, so the
losses are tied to those by a term of zero.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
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

    def forward(self, compute: Callable[[], None]) -> None:
        compute()


class _Zero(torch.autograd.Function):
    """A zero whose backward pass visits the weights that it is given, and adds nothing to them."""

    @staticmethod
    def forward(context: Any, *weights: Tensor) -> Tensor:
        return weights[0].new_zeros(())

    @staticmethod
    def backward(context: Any, *_: Tensor) -> tuple[None, ...]:
        return (None,) * len(context.needs_input_grad)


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
                )
            # DDP arranges its buckets anew after its first pass, and with them the order of its
            # sums. For an exact resume, that must happen before the first step.
            self.run(dict, is_last=True)

    def run(self, forward: Callable[[], Losses], is_last: bool) -> None:
        """Add to the gradients. After a step's last pass, each rank has the mean of all ranks'."""
        learners: dict[Tensor | None, list[nn.Parameter]] = {}

        def find_learners() -> None:
            """Groups that descend the same loss share its pass."""
            losses = forward()
            for name, parameters in self._parameters.items():
                learners.setdefault(losses.get(name), []).extend(parameters)

        with self._reducing(is_last):
            self._objective(find_learners)
            for number, (loss, parameters) in enumerate(learners.items(), 1):
                terms = [] if loss is None else [self._scale(loss)]
                terms += [_Zero.apply(*parameters)] if self._group.world_size > 1 else []
                if terms:
                    keep = number < len(learners)
                    torch.autograd.backward(terms, inputs=parameters, retain_graph=keep)

    @contextmanager
    def _reducing(self, is_last: bool) -> Iterator[None]:
        if not isinstance(self._objective, DistributedDataParallel):
            yield
            return
        with self._group.explaining_peer_errors() if is_last else self._objective.no_sync():
            yield
