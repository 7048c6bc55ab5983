"""What a task shows in TensorBoard beside its numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Image:
    values: NDArray[np.floating]
    """[rows, columns], with the first row at the bottom."""


@dataclass(frozen=True)
class Audio:
    samples: NDArray[np.floating]
    sample_rate: int


Media = str | Image | Audio
