"""The unit of work: as many sequences as there are lanes, seen where they lie in the output."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.lfmmi.cpu.lanes import LANES

Floats = NDArray[np.float32]


class Block(NamedTuple):
    """Frame t of lane n begins at starts[n] + t·frame_stride. Spare lanes repeat the last one."""

    output: Floats  # flat
    gradient: Floats  # flat; empty if none is wanted
    starts: NDArray[np.intp]  # [LANES]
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
