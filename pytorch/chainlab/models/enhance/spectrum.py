"""What the networks that mask a short-time spectrum read from it, and how they answer.

How far a bin stands above its own background, its contrast, tells speech from noises that training
never had. A network's layers are narrower than the spectrum and would blur that, so it also goes
round them: they predict an offset and a slope for it.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

GAIN = 16.0
"""Speech is far below full scale, where a tanh would be a straight line."""
BACKGROUND_REACH = 8192
"""In samples, on each side."""


class ShortTimeFourier(nn.Module):
    """`torch.stft` with zeros for padding, and its inverse, as convolutions that ONNX can express.

    A spectrum is [batch, 2, bins, frames]: its real parts, and its imaginary ones.
    """

    analysis: Tensor
    synthesis: Tensor
    squares: Tensor

    def __init__(self, window: Tensor, hop: int) -> None:
        super().__init__()
        size, self._hop, self._margin = len(window), hop, len(window) // 2
        turns = torch.outer(torch.arange(size // 2 + 1), torch.arange(size)) % size / size
        waves = torch.stack([torch.cos(2 * math.pi * turns), -torch.sin(2 * math.pi * turns)])
        shares = torch.full((size // 2 + 1, 1), 2 / size)
        shares[[0, -1]] /= 2  # these two bins have no mirror image
        bases = {"analysis": waves * window, "synthesis": waves * window * shares}
        for name, basis in {**bases, "squares": window.square()}.items():
            self.register_buffer(name, basis.reshape(-1, 1, size), persistent=False)

    def forward(self, samples: Tensor) -> Tensor:
        with torch.autocast(samples.device.type, enabled=False):
            parts = functional.conv1d(
                samples[:, None], self.analysis, None, self._hop, self._margin
            )
        return torch.unflatten(parts, 1, (2, -1))

    def inverse(self, spectrum: Tensor, length: int) -> Tensor:
        parts = spectrum.flatten(1, 2)
        with torch.autocast(parts.device.type, enabled=False):
            sums = functional.conv_transpose1d(parts, self.synthesis, stride=self._hop)
            ones = torch.ones_like(parts[:1, :1])
            weights = functional.conv_transpose1d(ones, self.squares, stride=self._hop)
        kept = torch.arange(length, device=parts.device) + self._margin
        return sums[:, 0].index_select(1, kept) / weights[:, 0].index_select(1, kept)


def logs_and_contrast(spectrum: Tensor, hop: int) -> tuple[Tensor, Tensor]:
    """Both are [batch, bins, frames]."""
    logs = torch.log(spectrum.square().sum(1) + 1e-4) / 4
    return logs, 2 * (logs - moving_mean(logs, BACKGROUND_REACH // hop))


def gains(offset: Tensor, slope: Tensor, contrast: Tensor) -> Tensor:
    """From 0 to 2. An untrained network's zeros give 1."""
    return 2 * torch.sigmoid(offset + slope * contrast)


def moving_mean(values: Tensor, reach: int) -> Tensor:
    """Along the last axis, over what there is within `reach`."""
    sums = functional.pad(values, (1, 0)).cumsum(-1, dtype=torch.float64)
    places = torch.arange(values.shape[-1], device=values.device)
    start, end = (places - reach).clamp(min=0), (places + reach + 1).clamp(max=values.shape[-1])
    return (sums.index_select(-1, end) - sums.index_select(-1, start)).to(values.dtype) / (
        end - start
    )
