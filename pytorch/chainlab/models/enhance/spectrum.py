"""What the networks that mask a short-time spectrum read from it, and how they answer.

How far a bin stands above its own background, its contrast, tells speech from noises that training
never had. A network's layers are narrower than the spectrum and would blur that, so it also goes
round them: they predict an offset and a slope for it.
"""

import torch
from torch import Tensor
from torch.nn import functional

GAIN = 16.0
"""Speech is far below full scale, where a tanh would be a straight line."""
BACKGROUND_REACH = 8192
"""In samples, on each side."""


def logs_and_contrast(spectrum: Tensor, hop: int) -> tuple[Tensor, Tensor]:
    """All are [batch, bins, frames]."""
    logs = torch.log(torch.view_as_real(spectrum).square().sum(3) + 1e-4) / 4
    return logs, 2 * (logs - moving_mean(logs, BACKGROUND_REACH // hop))


def gains(offset: Tensor, slope: Tensor, contrast: Tensor) -> Tensor:
    """From 0 to 2. An untrained network's zeros give 1."""
    return 2 * torch.sigmoid(offset + slope * contrast)


def moving_mean(values: Tensor, reach: int) -> Tensor:
    """Along the last axis, over what there is within `reach`."""
    sums = functional.pad(values, (1, 0)).cumsum(-1, dtype=torch.float64)
    places = torch.arange(values.shape[-1], device=values.device)
    start, end = (places - reach).clamp(min=0), (places + reach + 1).clamp(max=len(places))
    return (sums[..., end] - sums[..., start]).to(values.dtype) / (end - start)
