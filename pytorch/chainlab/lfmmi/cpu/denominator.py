"""The denominator's forward-backward for one block of sequences, each in its own lane."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.lfmmi.backend import OCCUPANCY_TOLERANCE, OUTPUT_LIMIT
from chainlab.lfmmi.cpu.compilation import kernel, subroutine
from chainlab.lfmmi.cpu.lanes import LANES, clamped_exp, load, splat, store, transpose
from chainlab.lfmmi.layout import BandedMatrix, GraphLayout

BAND = 4
"""With this many sums under way at once, no addition waits for the one before it."""

Floats = NDArray[np.float32]


class Workspace(NamedTuple):
    """One thread's memory. The last axis is the lanes, and pdfs are padded to a multiple of 16.

    The first three are kept for the backward pass. Without one, they need only a single frame.
    """

    emissions: Floats  # [frames, pdfs, LANES]
    inflows: Floats  # [frames, groups, LANES]: Σ α·p over the arcs of each group
    totals: Floats  # [frames, LANES]
    states: Floats  # [states, LANES]: α, and then β
    outflows: Floats  # [groups, LANES]
    occupancies: Floats  # [pdfs, LANES]
    staging: Floats  # [LANES, pdfs]: a frame on its way between the caller's layout and ours


class Block(NamedTuple):
    """At most LANES sequences. Frame t of lane n begins at n·sequence_stride + t·frame_stride."""

    output: Floats  # flat
    gradient: Floats  # flat; empty for no backward pass
    sequence_stride: int
    frame_stride: int
    frames: int
    num_pdfs: int
    scales: Floats  # [sequences, frames]
    log_probabilities: NDArray[np.float64]  # [sequences], zero on entry


@kernel
def forward_backward(graph: GraphLayout, leak: float, block: Block, work: Workspace) -> None:
    """Fill in the block's log-probabilities and gradient."""
    _forward(graph, leak, block, work)
    if len(block.gradient):
        _backward(graph, leak, block, work)


@subroutine
def _forward(graph: GraphLayout, leak: float, block: Block, work: Workspace) -> None:
    alpha = work.states
    for state in range(len(alpha)):
        store(alpha, state, splat((1 + leak) * graph.initial[state]))

    for t in range(block.frames):
        slot = t % len(work.totals)
        emissions, inflows = work.emissions[slot], work.inflows[slot]
        _multiply(graph.into_groups, alpha, inflows)
        _read_emissions(block, t, work.staging, emissions)

        _clear(alpha)
        total = splat(0)
        for group in range(len(inflows)):
            flow = load(inflows, group) * load(emissions, graph.group_pdfs[group])
            target = graph.group_targets[group]
            store(alpha, target, load(alpha, target) + flow)
            total += flow
        store(work.totals, slot, total)

        rescale, leaks = splat(1) / total, splat(leak)
        for state in range(len(alpha)):
            store(alpha, state, load(alpha, state) * rescale + leaks * splat(graph.initial[state]))
        for lane in range(len(block.log_probabilities)):
            block.log_probabilities[lane] += math.log(np.float64(work.totals[slot, lane]))

    for lane in range(len(block.log_probabilities)):
        block.log_probabilities[lane] += math.log1p(leak)


@subroutine
def _backward(graph: GraphLayout, leak: float, block: Block, work: Workspace) -> None:
    beta, occupancies = work.states, work.occupancies
    for state in range(len(beta)):
        store(beta, state, splat(1 / (1 + leak)))

    for t in range(block.frames - 1, -1, -1):
        emissions, inflows = work.emissions[t], work.inflows[t]
        leaked = splat(0)
        for state in range(len(beta)):
            leaked += splat(graph.initial[state]) * load(beta, state)
        leaked *= splat(leak)

        _clear(occupancies)
        rescale, total = splat(1) / load(work.totals, t), splat(0)
        for group in range(len(inflows)):
            pdf = graph.group_pdfs[group]
            onward = load(beta, graph.group_targets[group]) + leaked
            outflow = load(emissions, pdf) * rescale * onward
            store(work.outflows, group, outflow)
            occupancy = load(inflows, group) * outflow
            store(occupancies, pdf, load(occupancies, pdf) + occupancy)
            total += occupancy
        store(work.totals, t, total)
        _multiply(graph.out_of_states, work.outflows, beta)
        _write_gradient(block, t, occupancies, work.staging)

    for lane in range(len(block.log_probabilities)):
        if not abs(work.totals[0, lane] - 1) < OCCUPANCY_TOLERANCE:
            block.log_probabilities[lane] = math.nan


@subroutine
def _multiply(matrix: BandedMatrix, rows: Floats, product: Floats) -> None:
    columns, values = matrix.columns, matrix.values
    start = np.uint32(0)
    for band in range(len(matrix.band_ends)):
        end = matrix.band_ends[band]
        a = b = c = d = splat(0)
        for step in range(start, end):
            a += splat(values[step, 0]) * load(rows, columns[step, 0])
            b += splat(values[step, 1]) * load(rows, columns[step, 1])
            c += splat(values[step, 2]) * load(rows, columns[step, 2])
            d += splat(values[step, 3]) * load(rows, columns[step, 3])
        store(product, BAND * band, a)
        store(product, BAND * band + 1, b)
        store(product, BAND * band + 2, c)
        store(product, BAND * band + 3, d)
        start = end


@subroutine
def _read_emissions(block: Block, t: int, staging: Floats, emissions: Floats) -> None:
    """Lanes without a sequence keep the zeros in `staging`, and so compute something harmless."""
    whole = block.num_pdfs // LANES
    for lane in range(len(block.log_probabilities)):
        frame = block.output[lane * block.sequence_stride + t * block.frame_stride :]
        staged = staging[lane]
        for run in range(whole):
            store(staged, run, load(frame, run))
        for pdf in range(whole * LANES, block.num_pdfs):
            staged[pdf] = frame[pdf]
    squares = len(emissions) // LANES
    for square in range(squares):
        transpose(staging, square, squares, emissions, square * LANES, 1)
        for pdf in range(square * LANES, (square + 1) * LANES):
            store(emissions, pdf, clamped_exp(load(emissions, pdf), splat(OUTPUT_LIMIT)))


@subroutine
def _write_gradient(block: Block, t: int, occupancies: Floats, staging: Floats) -> None:
    squares = len(occupancies) // LANES
    for square in range(squares):
        transpose(occupancies, square * LANES, 1, staging, square, squares)
    whole = block.num_pdfs // LANES
    for lane in range(len(block.log_probabilities)):
        frame = block.gradient[lane * block.sequence_stride + t * block.frame_stride :]
        staged, scale = staging[lane], block.scales[lane, t]
        for run in range(whole):
            store(frame, run, load(staged, run) * splat(scale))
        for pdf in range(whole * LANES, block.num_pdfs):
            frame[pdf] = staged[pdf] * scale


@subroutine
def _clear(rows: Floats) -> None:
    for row in range(len(rows)):
        store(rows, row, splat(0))
