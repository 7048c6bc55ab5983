"""Cepstral mean and variance normalisation, as Kaldi's `apply-cmvn` does it."""

from collections.abc import Sequence

import numpy as np

from chainlab.features.front_end import Frames
from chainlab.kaldi.options import is_true, parse_options

_MIN_VARIANCE = 1e-20


def normalised(frames: Frames, options: Sequence[str]) -> Frames:
    """By the statistics of these frames alone. `options` are the program's."""
    given = {"norm-means": "true", "norm-vars": "false", "skip-dims": ""} | parse_options(options)
    if not is_true(given["norm-means"]):
        return frames
    mean, variance = frames.mean(0, np.float64), np.ones(frames.shape[1])
    if is_true(given["norm-vars"]):
        variance = frames.var(0, np.float64).clip(min=_MIN_VARIANCE)
    skipped = [int(dim) for dim in given["skip-dims"].split(":") if dim]
    mean[skipped], variance[skipped] = 0, 1
    result: Frames = ((frames - mean) / np.sqrt(variance)).astype(np.float32)
    return result
