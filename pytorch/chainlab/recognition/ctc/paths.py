"""A CTC path has a unit or a blank for each frame. Collapsed, it is the text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BLANK_NUMBER = 0

LogProbabilities = NDArray[np.floating]
"""[frames, units]."""


class Emission(NamedTuple):
    unit: int
    start: int
    end: int
    """In frames."""


def collapse(path: Sequence[int] | NDArray[np.integer]) -> list[Emission]:
    """From a unit or a blank for each frame: repeats merge, and blanks go."""
    frames = np.asarray(path)
    edges = np.flatnonzero(np.diff(frames, prepend=-1, append=-1)).tolist()
    runs = map(Emission, frames[edges[:-1]].tolist(), edges, edges[1:])
    return [run for run in runs if run.unit != BLANK_NUMBER]


def greedy_search(output: LogProbabilities) -> list[Emission]:
    return collapse(output.argmax(1))
