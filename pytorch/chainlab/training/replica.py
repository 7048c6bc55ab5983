"""A model's gradients and buffers, which must be equal on all ranks, and finite."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from chainlab.training.distributed.group import Group


class Gradients:
    """The parameters' gradients as views of one tensor, so that each operation is one call."""

    def __init__(self, parameters: Sequence[nn.Parameter]) -> None:
        sizes = [parameter.numel() for parameter in parameters]
        self.flat = parameters[0].new_zeros(sum(sizes))
        for parameter, piece in zip(parameters, self.flat.split(sizes), strict=True):
            parameter.grad = piece.view_as(parameter)


class Buffers:
    """Running statistics, which a forward pass changes before we know if its step is valid."""

    def __init__(self, model: nn.Module) -> None:
        self._model = model
        self._agreed = self._read()

    def merge(self, group: Group, share: float) -> bool:
        """Take each rank's changes, weighted by its `share` of the step; False if not finite."""
        values = self._read()
        if group.world_size > 1 and len(values):
            values = self._agreed + group.sum_((values - self._agreed) * share)
            self._write(values)
        # A buffer may hold infinities by design, as an attention mask does.
        return bool((values.isfinite() | ~self._agreed.isfinite()).all())

    def accept(self) -> None:
        self._agreed = self._read()

    def restore(self) -> None:
        self._write(self._agreed)

    def _read(self) -> Tensor:
        pieces = [buffer.flatten().double() for buffer in self._model.buffers()]
        return torch.cat(pieces) if pieces else torch.zeros(0)

    def _write(self, values: Tensor) -> None:
        values = values.where(self._agreed.isfinite(), self._agreed)
        buffers = list(self._model.buffers())
        pieces = values.split([buffer.numel() for buffer in buffers]) if buffers else ()
        for buffer, piece in zip(buffers, pieces, strict=True):
            buffer.copy_((piece if buffer.is_floating_point() else piece.round()).view_as(buffer))
