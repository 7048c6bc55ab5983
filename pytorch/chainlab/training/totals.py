"""Sums over minibatches and ranks, from which weighted means are taken."""

from collections.abc import Sequence

import torch

from chainlab.training.distributed.group import Group
from chainlab.training.task import Outcome

_COUNTS = ("weight", "skipped", "failed")


class Totals(dict[str, float]):
    """A task's metrics, with `weight`, `skipped` and `failed`. What is absent is 0."""

    def __missing__(self, name: str) -> float:
        return 0.0

    def add(self, other: dict[str, float]) -> None:
        for name, value in other.items():
            self[name] += value

    def add_outcome(self, outcome: Outcome) -> None:
        tensors = outcome.metrics | {name: getattr(outcome, name) for name in _COUNTS}
        values = torch.stack([tensor.detach().double() for tensor in tensors.values()]).tolist()
        self.add(dict(zip(tensors, values, strict=True)))

    def sum_over_ranks(self, group: Group, names: Sequence[str]) -> None:
        """Sum the counts and `names`, which every rank must give alike."""
        names = [*_COUNTS, *names]
        values = group.sum_(torch.tensor([self[name] for name in names], dtype=torch.float64))
        self.update(zip(names, values.tolist(), strict=True))

    def mean(self, name: str) -> float:
        return self[name] / self["weight"] if self["weight"] else float("nan")
