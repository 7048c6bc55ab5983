"""The unit of work: as many sequences as there are lanes, seen where they lie in the output."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.lfmmi.cpu.lanes import FEW_LANES, LANES, row_type

Floats = NDArray[np.float32]
Rows = NDArray[Any]
"""Of a `row_type`."""

_MAX_LEFT_OVER = 2 * FEW_LANES  # More narrow blocks than two take as long as a wide one.


class Block(NamedTuple):
    """Frame t of lane n begins at starts[n] + t·frame_stride. Spare lanes repeat the last one."""

    output: Floats  # flat
    gradient: Floats  # flat; empty if none is wanted
    starts: NDArray[np.intp]  # [lanes]
    frame_stride: int
    frames: int
    num_pdfs: int  # at least LANES
    pdfs: NDArray[np.int64]  # [sequences, columns]
    posteriors: Floats  # [sequences, frames, columns]: the numerator's


def aligned(*shape: int) -> Floats:
    """An uninitialised array that starts on a cache line, so that no row straddles two.

    NumPy asks for huge pages, which makes this memory far cheaper to touch than torch's.
    """
    size = math.prod(shape)
    memory = np.empty(size + LANES, np.float32)
    skip = -(memory.ctypes.data // memory.itemsize) % LANES
    return memory[skip : skip + size].reshape(shape)


def aligned_rows(width: int, *shape: int) -> Rows:
    return aligned(*shape, width).view(row_type(width))[..., 0]


def divide_into_blocks(sequences: int) -> list[slice]:
    """Each is as long as its block is wide, so the last may reach past the end."""
    left_over = sequences % LANES
    in_wide = sequences - left_over if left_over <= _MAX_LEFT_OVER else sequences
    wide = [slice(first, first + LANES) for first in range(0, in_wide, LANES)]
    return wide + [slice(n, n + FEW_LANES) for n in range(in_wide, sequences, FEW_LANES)]
