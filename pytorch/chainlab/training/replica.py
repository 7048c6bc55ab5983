"""A model's gradients and buffers, which must be equal on all ranks, and finite."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from chainlab.training.distributed.group import Group
from chainlab.training.totals import Tally


class Gradients:
    """The parameters' gradients as views of one tensor, so that each operation is one call."""

    def __init__(self, parameters: Sequence[nn.Parameter]) -> None:
        sizes = [parameter.numel() for parameter in parameters]
        self.flat = parameters[0].new_zeros(sum(sizes))
        for parameter, piece in zip(parameters, self.flat.split(sizes), strict=True):
            parameter.grad = piece.view_as(parameter)


class Buffers:
    """Running statistics, which a forward pass changes before we know if its step is valid."""

    def __init__(self, model: nn.Module, device: torch.device) -> None:
        self._model, self._device = model, device
        self._agreed = self._latest = self._read()

    def merge(self, group: Group, tally: Tally) -> Tensor:
        """Take each rank's changes, weighted by its frames; false if they are not finite.

        `tally` is summed over the ranks by the same collective.
        """
        values, agreed = self._read(), self._agreed
        if group.world_size > 1:
            # A rank counts only where it changed something, as ranks may train different heads.
            weights = tally["weight"] * (values != agreed)
            parts = (tally.values, (values - agreed) * weights, weights)
            sums = group.sum_(torch.cat(parts)).split(list(map(len, parts)))
            tally.values, changes, weights = sums
            is_changed = agreed.isfinite() & (weights > 0)
            # Remember them as rounded, since that is all that a resumed training knows.
            values = self._write(torch.where(is_changed, agreed + changes / weights, agreed))
        self._latest = values
        # A buffer may hold infinities by design, as an attention mask does.
        return (values.isfinite() | ~agreed.isfinite()).all()

    def accept(self) -> None:
        """Keep what `merge` gave."""
        self._agreed = self._latest

    def restore(self) -> None:
        self._write(self._agreed)

    def _by_type(self) -> dict[torch.dtype, list[Tensor]]:
        """Those of one type are moved and converted in one operation."""
        groups: dict[torch.dtype, list[Tensor]] = {}
        for buffer in self._model.buffers():
            groups.setdefault(buffer.dtype, []).append(buffer)
        return groups

    def _read(self) -> Tensor:
        return self._joined([torch.cat([*map(torch.flatten, x)]) for x in self._by_type().values()])

    def _write(self, values: Tensor) -> Tensor:
        """Return `values` as the buffers' types hold them."""
        held = []
        for dtype, alike in self._by_type().items():
            sizes = [buffer.numel() for buffer in alike]
            own, values = values.tensor_split([sum(sizes)])
            held.append((own if dtype.is_floating_point else own.round()).to(dtype))
            torch._foreach_copy_(alike, list(map(Tensor.view_as, held[-1].split(sizes), alike)))
        return self._joined(held)

    def _joined(self, pieces: list[Tensor]) -> Tensor:
        return torch.cat([torch.zeros(0, dtype=torch.float64, device=self._device), *pieces])
