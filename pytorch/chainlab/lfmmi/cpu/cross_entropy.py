"""The cross-entropy regulariser with its gradient, in one visit to each frame."""

import math

import numpy as np
from numpy.typing import NDArray

from chainlab.kernels.compilation import kernel, subroutine
from chainlab.lfmmi.cpu.block import Block, Floats
from chainlab.lfmmi.cpu.lanes import (
    LANES,
    clamped_exp,
    exchanged,
    load,
    maximum,
    prefetch,
    store,
    zeros,
)

_LOG_FLOOR = 60.0
"""Probabilities stop at e⁻⁶⁰, so that no slow denormal number reaches the network."""


@kernel
def cross_entropy(block: Block, scales: Floats, objfs: NDArray[np.float64], work: Floats) -> None:
    """The targets are `block.posteriors`, and `scales` is [sequences, frames].

    Here the lanes hold neighbouring pdfs. `work` has room for a frame and two more rows.
    """
    for t in range(block.frames):
        for lane in range(len(objfs)):
            start = block.starts[lane] + t * block.frame_stride
            logits, gradient = block.output[start:][: block.num_pdfs], block.gradient[start:]
            peak, total = _exponentiate(logits, gradient, work)
            pdfs, targets = block.pdfs[lane], block.posteriors[lane, t]
            mass = score = 0.0
            for column in range(len(pdfs)):
                mass += targets[column]
                score += np.float64(targets[column]) * logits[pdfs[column]]
            objfs[lane] += score - mass * (peak + math.log(total))

            if len(block.gradient):
                scale = scales[lane, t]
                factor = scale * mass / total
                for run in range(0, block.num_pdfs, LANES):
                    at = min(run, block.num_pdfs - LANES)
                    store(gradient, at, load(work, at) * factor)
                for column in range(len(pdfs)):
                    if targets[column]:
                        gradient[pdfs[column]] -= scale * targets[column]


@subroutine
def _exponentiate(logits: Floats, gradient: Floats, work: Floats) -> tuple[float, float]:
    """Put exp(logits − peak) into `work`, and return the peak and the sum."""
    count = len(logits)
    last = count - LANES  # The last run overlaps the one before.
    peaks = load(logits, last)
    for at in range(0, last, LANES):
        peaks = maximum(peaks, load(logits, at))
    peaks = maximum(peaks, exchanged(peaks, 8))
    peaks = maximum(peaks, exchanged(peaks, 4))
    peaks = maximum(peaks, exchanged(peaks, 2))
    peaks = maximum(peaks, exchanged(peaks, 1))

    totals = zeros(work)
    for run in range(count // LANES):
        # While this loop computes, fetch what a time-major output needs next.
        prefetch(logits, count + LANES * run)
        prefetch(gradient, LANES * run)
        values = clamped_exp(load(logits, LANES * run) - peaks, _LOG_FLOOR)
        store(work, LANES * run, values)
        totals += values
    store(work, last, clamped_exp(load(logits, last) - peaks, _LOG_FLOOR))
    store(work, count, totals)
    store(work, count + LANES, peaks)
    total = 0.0
    for at in range(count - count % LANES, count + LANES):
        total += work[at]
    return work[count + LANES], total
