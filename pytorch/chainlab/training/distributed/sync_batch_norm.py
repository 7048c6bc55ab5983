"""Batch normalisation over the minibatches of all ranks. Unlike torch's, it runs on CPUs too."""

from typing import Any, ClassVar

import torch
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm

from chainlab.training.distributed.group import Group


def convert_batch_norm(model: nn.Module, group: Group) -> None:
    """Make every batch norm layer of `model` train on statistics over the whole group.

    Each training pass, forward or backward, becomes a collective: a rank that has no data must
    still make it, on a batch of no sequences. Evaluation needs no other rank.
    """
    if group.world_size == 1:
        return
    for layer in model.modules():
        if isinstance(layer, _BatchNorm) and not isinstance(layer, _Synchronised):
            # Changing the class keeps the layer's state, hooks and identity. Our base goes
            # behind the layer's own, so a subclass that wraps `super().forward` keeps working.
            own = type(layer)
            bases = (_Synchronised, own) if own is nn.SyncBatchNorm else (own, _Synchronised)
            layer.__class__ = type(f"Synchronised{own.__name__}", bases, {"group": group})


class _Synchronised(_BatchNorm):
    group: ClassVar[Group]

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return super().forward(input)
        self._check_input_dim(input)
        values = input.to(torch.promote_types(input.dtype, torch.float32)).movedim(1, -1)
        mean, variance, count = _moments(values, self.group)
        if self.track_running_stats:
            self._track(mean.detach(), variance.detach(), count.detach())

        scale = torch.rsqrt(variance + self.eps).to(values.dtype)
        if self.weight is not None:
            scale = scale * self.weight
        output = (values - mean.to(values.dtype)) * scale
        if self.bias is not None:
            output = output + self.bias
        return output.movedim(-1, 1).to(input.dtype)

    def _track(self, mean: torch.Tensor, variance: torch.Tensor, count: torch.Tensor) -> None:
        assert self.running_mean is not None and self.running_var is not None
        assert self.num_batches_tracked is not None
        self.num_batches_tracked += 1
        momentum = 1 / self.num_batches_tracked if self.momentum is None else self.momentum
        weight = (count > 1) * momentum  # no `if`, which would wait for the GPU
        unbiased = variance * count / (count - 1).clamp(min=1)
        self.running_mean += weight * (mean - self.running_mean)
        self.running_var += weight * (unbiased - self.running_var)


def _moments(values: torch.Tensor, group: Group) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Mean, biased variance and count of [..., channels] over all ranks, in one collective."""
    axes, channels = tuple(range(values.dim() - 1)), values.shape[-1]
    count = values.numel() // channels
    if count:
        variance, mean = torch.var_mean(values, axes, correction=0)
    else:
        variance = mean = values.sum(axes)  # zeros, but the backward pass must come this way
    # Double precision, as E[x²] - E[x]² cancels badly where the mean dwarfs the deviation.
    mean = mean.double()
    local = count * torch.cat([mean, variance + mean**2, mean.new_ones(1)])
    sums, squares, total = _SumOverRanks.apply(local, group).split(channels)
    mean = sums / total.clamp(min=1)
    return mean, (squares / total.clamp(min=1) - mean**2).clamp(min=0), total


class _SumOverRanks(torch.autograd.Function):
    """Every rank's loss depends on the sum, so the gradient of each term is a sum over ranks."""

    @staticmethod
    def forward(context: Any, term: torch.Tensor, group: Group) -> torch.Tensor:
        context.group = group
        return group.sum_(term.clone())

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.group.sum_(gradient.clone()), None
