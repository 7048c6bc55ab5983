"""Muon (Jordan et al., 2024): a matrix moves along its momentum, with equal singular values.

Like Kaldi's natural gradient, that keeps a few strong directions from drowning the rest.
torch's own Muon takes no convolutions, and always multiplies in bfloat16, which most processors
emulate. This one does so only under autocast.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from chainlab.training.cuda_graphs import Replayed

_MOMENTUM = 0.95
# The root mean square of an AdamW update, so that the same learning rate and decay suit both.
_UPDATE_SIZE = 0.2
# Five rounds of ax + bx³ + cx⁵ take any x from 0.003 to 1 to between 0.68 and 1.21.
_ROUNDS = 5
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.AdamW):
    """Parameters that are not matrices or kernels, such as biases, are left to AdamW."""

    def __init__(self, parameters: Sequence[nn.Parameter], **options: Any) -> None:
        vectors = [parameter for parameter in parameters if parameter.ndim < 2]
        matrices = [parameter for parameter in parameters if parameter.ndim >= 2]
        super().__init__([{"params": vectors}, {"params": matrices}], **options)
        self._replayed = Replayed[list[list[Tensor]]]()
        self._by_shape: dict[torch.Size, list[Any]] = {}  # layers repeat, so there are few
        for weight in matrices:
            self._by_shape.setdefault(weight.flatten(1).shape, []).append(weight)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        matrices = self.param_groups.pop()
        super().step()
        self.param_groups.append(matrices)
        tensors = []
        for weight in matrices["params"]:
            if not self.state[weight]:  # AdamW looks for a step in each state that it loads
                self.state[weight].update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
            tensors += [weight.grad, self.state[weight]["momentum"]]
        by_shape = self._replayed(lambda: list(map(self._steps, self._by_shape.values())), tensors)
        for (shape, weights), steps in zip(self._by_shape.items(), by_shape, strict=True):
            size = matrices["lr"] * _UPDATE_SIZE * max(shape) ** 0.5
            torch._foreach_mul_(weights, 1 - matrices["lr"] * matrices["weight_decay"])
            torch._foreach_sub_(weights, steps, alpha=size)

    def _steps(self, weights: list[Any]) -> list[Tensor]:
        """For weights of one shape. It moves their momenta on."""
        gradients = [weight.grad for weight in weights]
        momenta = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        ahead = torch._foreach_lerp(gradients, momenta, _MOMENTUM)  # Nesterov's
        updates = orthogonalise(torch.stack([each.flatten(1) for each in ahead]))
        # Tall ones come back transposed in memory, which would cost a GPU a launch for each.
        return list(map(Tensor.view_as, updates.to(weights[0].dtype).contiguous(), weights))


def orthogonalise(matrices: Tensor) -> Tensor:
    """Roughly UVᵀ for each matrix USVᵀ in the last two axes, by a Newton-Schulz iteration."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return orthogonalise(matrices.mT).mT
    a, b, c = _POLYNOMIAL
    stack: Tensor = matrices.reshape(-1, *matrices.shape[-2:])
    stack = stack / torch.linalg.matrix_norm(stack, keepdim=True).clamp(min=1e-12)
    for _ in range(_ROUNDS):
        gram = stack @ stack.mT
        stack = stack.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), stack, beta=a)
    return stack.reshape(matrices.shape)
