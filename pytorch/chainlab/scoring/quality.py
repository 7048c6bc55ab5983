"""How near enhanced speech is to the clean."""

import math
import warnings

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.errors import require_extra

_TINY = 1e-12


def si_sdr(clean: Signal, heard: Signal) -> float:
    """The scale-invariant signal-to-distortion ratio, in dB (Le Roux et al., ICASSP 2019)."""
    clean, heard = (each.astype(np.float64) - each.mean() for each in (clean, heard))
    target = clean * (clean @ heard) / (clean @ clean + _TINY)
    return float(
        10 * np.log10((target @ target + _TINY) / (np.square(heard - target).sum() + _TINY))
    )


def stoi(clean: Signal, heard: Signal, sample_rate: int) -> float:
    """Short-time objective intelligibility, up to 1; NaN for under 0.4 s of speech."""
    require_extra("enhance", "pystoi")
    import pystoi

    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            return float(pystoi.stoi(clean, heard, sample_rate))
        except (RuntimeWarning, ValueError):
            return math.nan
