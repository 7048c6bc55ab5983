"""No converted network is handed over before its own runtime has given PyTorch's output."""

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import ChainlabError

Matrix = NDArray[np.floating]

_TOLERANCE = 1e-3


def random_inputs(*shape: int) -> Matrix:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def check_agreement(runtime: str, theirs: Matrix, ours: Matrix) -> None:
    """Relative to the output's size, as random input may drive it far from its usual range."""
    if theirs.shape != ours.shape:
        difference = f"has the shape {theirs.shape}, and not {ours.shape}"
    elif not (error := np.abs(theirs - ours).max()) <= _TOLERANCE * max(1, np.abs(ours).max()):
        difference = f"differs by {error:.3g}"
    else:
        return
    raise ChainlabError(
        f"the output of {runtime} {difference}, so nothing was exported. The network must do the "
        "same whatever its input's values and length, and read no further than its context."
    )
