"""The unit of work: as many sequences as there are lanes, seen where they lie in the output."""

import math
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.lfmmi.cpu.lanes import LANES, row_type

Floats = NDArray[np.float32]
Rows = NDArray[Any]
"""Of a `row_type`."""

# By the most sequences that are left for a thread: the cheapest blocks that hold them.
_LEFT_OVER = {0: [], 4: [4], 8: [8], LANES: [LANES]}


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


def divide_into_blocks(sequences: int, threads: int) -> list[slice]:
    """Each is as long as its block is wide, so the last may reach past the end.

    Wide blocks do more for their cost, but narrow ones waste fewer lanes, and divide more evenly.
    """
    whole = sequences // (threads * LANES) * threads  # each thread gets as many of these
    share = -(-(sequences - whole * LANES) // threads)
    widths = next(widths for most, widths in _LEFT_OVER.items() if share <= most)
    sizes = sorted([LANES] * whole + widths * threads, reverse=True)
    bounds = pairwise(accumulate(sizes, initial=0))
    return [slice(start, stop) for start, stop in bounds if start < sequences]
