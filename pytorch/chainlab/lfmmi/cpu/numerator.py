"""The numerator's forward-backward, in log space, one sequence at a time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kernels.compilation import kernel, subroutine
from chainlab.lfmmi.cpu.block import Block


class Graphs(NamedTuple):
    """`Supervision.graphs`, as arrays."""

    starts: NDArray[np.int32]
    first_states: NDArray[np.int32]
    first_arcs: NDArray[np.int32]
    final_scores: NDArray[np.float32]
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    columns: NDArray[np.int32]
    scores: NDArray[np.float32]


class Workspace(NamedTuple):
    """One thread's memory, for graphs of up to a given number of states."""

    emissions: NDArray[np.float32]  # [frames, columns]
    alphas: NDArray[np.float64]  # [frames + 1, states]
    sums: NDArray[np.float64]  # [2, states]
    spans: NDArray[np.int64]  # [frames + 1, 2]: the range of states that α covers


@kernel
def forward_backward(
    graphs: Graphs,
    first: int,
    block: Block,
    log_probabilities: NDArray[np.float64],
    work: Workspace,
) -> None:
    """Fill in the posteriors and log-probabilities of the block that begins at sequence `first`."""
    for lane in range(len(log_probabilities)):
        pdfs = block.pdfs[lane]
        for t in range(block.frames):
            frame = block.output[block.starts[lane] + t * block.frame_stride :]
            for column in range(len(pdfs)):
                work.emissions[t, column] = frame[pdfs[column]]
        log_probabilities[lane] = _sequence(graphs, first + lane, block.posteriors[lane], work)


@subroutine
def _sequence(
    graphs: Graphs, sequence: int, posteriors: NDArray[np.float32], work: Workspace
) -> float:
    """Return the log-probability, and add to `posteriors`.

    Each frame visits only the span of states that the previous one reached. A constrained graph is
    numbered in order of time, so its arcs are visited once, and not once a frame.
    """
    start, base = graphs.starts[sequence], graphs.first_states[sequence]
    if start < 0:
        return -math.inf
    first_arcs, final_scores = graphs.first_arcs[base:], graphs.final_scores[base:]
    sources, targets, columns, scores = (
        graphs.sources,
        graphs.targets,
        graphs.columns,
        graphs.scores,
    )
    emissions, alphas, spans, frames = work.emissions, work.alphas, work.spans, len(posteriors)

    low, high = np.int64(start), np.int64(start) + 1
    alphas[0, start] = 0.0
    sums = work.sums[0]
    for t in range(frames):
        spans[t, 0], spans[t, 1] = low, high
        begin, end = first_arcs[low], first_arcs[high]
        if begin == end:
            return -math.inf
        low = high = np.int64(targets[begin])
        for arc in range(begin, end):
            low, high = min(low, targets[arc]), max(high, targets[arc] + 1)
        before, after, frame = alphas[t], alphas[t + 1], emissions[t]
        for state in range(low, high):
            after[state], sums[state] = -math.inf, 0.0
        # α = after + log(sums), where `after` is the best score so far.
        for arc in range(begin, end):
            score = before[sources[arc]] + scores[arc] + frame[columns[arc]]
            target = targets[arc]
            if score > after[target]:
                carried = sums[target] and sums[target] * math.exp(after[target] - score)
                after[target], sums[target] = score, carried + 1
            elif score > -math.inf:
                sums[target] += math.exp(score - after[target])
        for state in range(low, high):
            if sums[state] > 1:
                after[state] += math.log(sums[state])

    best, total = -math.inf, 0.0
    for state in range(low, high):
        best = max(best, alphas[frames, state] + final_scores[state])
    if best == -math.inf:
        return best
    for state in range(low, high):
        total += math.exp(alphas[frames, state] + final_scores[state] - best)
    log_probability = best + math.log(total)

    # Going back, each state hands its occupancy to its incoming arcs, in proportion to their α.
    later, earlier = work.sums[0], work.sums[1]
    for state in range(low, high):
        later[state] = math.exp(alphas[frames, state] + final_scores[state] - log_probability)
    for t in range(frames - 1, -1, -1):
        low, high = spans[t, 0], spans[t, 1]
        before, after, frame = alphas[t], alphas[t + 1], emissions[t]
        for state in range(low, high):
            earlier[state] = 0.0
        for arc in range(first_arcs[low], first_arcs[high]):
            target = targets[arc]
            if later[target] > 1e-20:
                score = before[sources[arc]] + scores[arc] + frame[columns[arc]]
                occupancy = later[target] * math.exp(score - after[target])
                earlier[sources[arc]] += occupancy
                if occupancy > 1e-20:
                    posteriors[t, columns[arc]] += occupancy
        later, earlier = earlier, later
    return log_probability
