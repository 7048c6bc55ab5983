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

    def mean(self, name: str) -> float:
        return self[name] / self["weight"] if self["weight"] else float("nan")


class Tally:
    """Totals in the making. They stay on the device, so only `read` waits for it."""

    def __init__(self, names: Sequence[str], device: torch.device) -> None:
        """Every rank must give the same `names`."""
        self._names = [*_COUNTS, *names]
        self.values = torch.zeros(len(self._names), dtype=torch.float64, device=device)

    def __getitem__(self, name: str) -> torch.Tensor:
        """A view, which can be changed in place."""
        return self.values[self._names.index(name)]

    def add(self, outcome: Outcome) -> dict[str, torch.Tensor]:
        """Return the outcome's losses, which are all that is left to use."""
        terms = outcome.metrics | {name: getattr(outcome, name) for name in _COUNTS}
        for name, term in terms.items():
            self[name].add_(term.detach())
        return outcome.losses

    def sum_over_ranks(self, group: Group) -> Totals:
        group.sum_(self.values)
        return self.read()

    def read(self) -> Totals:
        return Totals(zip(self._names, self.values.tolist(), strict=True))
