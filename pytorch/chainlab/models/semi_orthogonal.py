"""The semi-orthogonal constraint of Povey et al., "Semi-Orthogonal Low-Rank Matrix Factorization
for Deep Neural Networks" (Interspeech 2018), with a floating scale.
"""

import torch
from torch import Tensor

_SPEED = 1 / 8
_SLOW_DOWN_ABOVE = (1.02, 1.1)


@torch.no_grad()
def step_towards_semi_orthogonal(weight: Tensor) -> None:
    """Move M, in place, towards MMᵀ = s²I for whichever s is nearest."""
    matrix = weight if weight.shape[0] <= weight.shape[1] else weight.T
    product = matrix @ matrix.T
    trace, trace_of_square = product.trace(), product.square().sum()
    scale_squared = trace_of_square / trace
    # 1 when the constraint holds. Far from there, a full step would overshoot.
    spread = len(matrix) * trace_of_square / trace**2
    speed = _SPEED * 0.5 ** sum((spread > limit).float() for limit in _SLOW_DOWN_ABOVE)
    product.diagonal().sub_(scale_squared)
    matrix.sub_((4 * speed / scale_squared) * (product @ matrix))
