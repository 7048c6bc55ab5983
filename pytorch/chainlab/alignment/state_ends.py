"""Where each state of a left-to-right HMM ends, by the forward-backward algorithm."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.kernels.compilation import inlined, kernel

STATE = np.dtype(
    [
        *(("scores", "i8"), ("first", "i8"), ("last", "i8"), ("offset", "i8")),
        *(("ends_phone", "i8"), ("cost_of_skipping", "f8")),
    ]
)
"""A state has a row of scores, and lies between the ticks `first` and `last`. `offset` is for
`median_ends` to fill in."""


def median_ends(
    states: NDArray[Any], scores: NDArray[np.float64], changes: NDArray[np.float64]
) -> Any:
    """The tick at which each state ends. The states take up all the ticks of `scores`.

    `changes` has, for each tick and for the end, what a phone gains by ending there.
    """
    sizes = states["last"] - states["first"] + 1
    states["offset"] = sizes.cumsum() - sizes - states["first"]
    ends, reached = np.empty(len(states), np.int64), np.empty(scores.shape[1] + 1)
    _forward_backward(states, scores, changes, np.empty(sizes.sum()), reached, ends)
    return ends


@kernel
def _forward_backward(
    states: Any, scores: Any, changes: Any, alphas: Any, reached: Any, ends: Any
) -> None:
    """`reached` has, by tick, the log-probability up to the latest state, and then after it."""
    for tick in range(len(reached)):
        reached[tick] = -math.inf if tick else 0
    for state in states:
        within = -math.inf
        for tick in range(state.first, state.last + 1):
            entering = reached[tick]
            leaving = _log_add(within, entering - state.cost_of_skipping)
            reached[tick] = alphas[state.offset + tick] = leaving + state.ends_phone * changes[tick]
            if tick < state.last:
                within = _log_add(within, entering) + scores[state.scores, tick]

    total = reached[-1]
    for tick in range(len(reached)):
        reached[tick] = -math.inf if tick + 1 < len(reached) else 0
    for number in range(len(states) - 1, -1, -1):
        state, later, within = states[number], 0.0, -math.inf
        for tick in range(state.last, state.first - 1, -1):
            if later < 0.5:
                ends[number] = tick
                later += math.exp(alphas[state.offset + tick] + reached[tick] - total)
            leaving = reached[tick] + state.ends_phone * changes[tick]
            reached[tick] = _log_add(within, leaving - state.cost_of_skipping)
            if tick > state.first:
                within = _log_add(within, leaving) + scores[state.scores, tick - 1]


@inlined
def _log_add(one: float, other: float) -> float:
    high, low = max(one, other), min(one, other)
    return high if low < high - 20 or low == -math.inf else high + math.log1p(math.exp(low - high))
