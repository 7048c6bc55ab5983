"""Muon (Jordan et al., 2024): a matrix moves along its momentum, with equal singular values.

Like Kaldi's natural gradient, that keeps a few strong directions from drowning the rest.
torch's own Muon takes no convolutions, and always multiplies in bfloat16, which most processors
emulate. This one does so only under autocast.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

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

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        matrices = self.param_groups.pop()
        super().step()
        self.param_groups.append(matrices)
        for weight in matrices["params"]:
            state = self.state[weight]
            if not state:  # AdamW looks for a step in each state that it loads
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
            momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
            update = orthogonalise(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))  # Nesterov's
            size = matrices["lr"] * _UPDATE_SIZE * max(update.shape) ** 0.5
            weight.mul_(1 - matrices["lr"] * matrices["weight_decay"])
            weight.sub_(update.reshape(weight.shape), alpha=size)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Roughly UVᵀ, where the matrix is USVᵀ, by a Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = _POLYNOMIAL
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
