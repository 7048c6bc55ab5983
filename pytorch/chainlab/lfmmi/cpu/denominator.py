"""The denominator's forward-backward for one block of sequences, each in its own lane."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kernels.compilation import inlined, kernel, subroutine
from chainlab.lfmmi.backend import OCCUPANCY_TOLERANCE, OUTPUT_LIMIT
from chainlab.lfmmi.cpu.block import Block, Rows
from chainlab.lfmmi.cpu.lanes import (
    LANES,
    clamped_exp,
    into_lanes,
    load,
    out_of_lanes,
    prefetch,
    store,
    width_of,
    zeros,
)
from chainlab.lfmmi.layout import BandedMatrix, GraphLayout

BAND = 4
"""With this many sums under way at once, no addition waits for the one before it."""

_AHEAD = 32  # Rows. The stored inflows have long left the cache when the backward pass wants them.


class Workspace(NamedTuple):
    """One thread's memory."""

    inflows: Rows  # [frames, groups]: Σ α·p over each group; one frame if no gradient
    totals: Rows  # [frames]
    states: Rows  # [states]: α, and then β
    arriving: Rows  # [states]
    outflows: Rows  # [groups]
    emissions: Rows  # [pdfs]
    occupancies: Rows  # [pdfs]


@kernel
def forward_backward(
    graph: GraphLayout,
    leak: float,
    block: Block,
    scales: Rows,
    log_probabilities: NDArray[np.float64],
    work: Workspace,
) -> None:
    """Fill in the log-probabilities, and the gradient: (occupancies − posteriors) × scales.

    `scales` is [frames]. A log-probability is NaN if its backward pass failed.
    """
    _forward(graph, leak, block, work)
    for lane in range(len(log_probabilities)):
        log_probabilities[lane] = math.log1p(leak)
        for t in range(block.frames):
            log_probabilities[lane] += math.log(np.float64(work.totals[t].lanes[lane]))
    if len(block.gradient):
        store(work.totals, 0, _backward(graph, leak, block, scales, work))
        for lane in range(len(log_probabilities)):
            if not abs(work.totals[0].lanes[lane] - 1) < OCCUPANCY_TOLERANCE:
                log_probabilities[lane] = math.nan


@subroutine
def _forward(graph: GraphLayout, leak: float, block: Block, work: Workspace) -> None:
    alpha, arriving, emissions = work.states, work.arriving, work.emissions
    for state in range(len(alpha)):
        store(alpha, LANES * state, (1 + leak) * graph.initial[state])
        store(arriving, LANES * state, 0)

    for t in range(block.frames):
        _read_emissions(block, t, 1, emissions)
        inflows = work.inflows[t % len(work.inflows)]
        total = zeros(alpha)
        for band in range(len(inflows) // BAND):
            sums = _multiply_band(graph.into_groups, band, alpha)
            flows = zeros(alpha)
            for row in range(BAND):
                group = BAND * band + row
                store(inflows, LANES * group, sums[row])
                flow = sums[row] * load(emissions, graph.group_pdfs[group])
                target = graph.group_targets[group]
                store(arriving, target, load(arriving, target) + flow)
                flows += flow
            total += flows
        store(work.totals, LANES * t, total)

        rescale, leaks = 1 / total, zeros(alpha) + leak
        for state in range(len(alpha)):
            leaked = leaks * graph.initial[state]
            store(alpha, LANES * state, load(arriving, LANES * state) * rescale + leaked)
            store(arriving, LANES * state, 0)


@subroutine
def _backward(graph: GraphLayout, leak: float, block: Block, scales: Rows, work: Workspace) -> Any:
    """Return Σ α·β at the first frame, which is 1 if all went well."""
    beta, emissions, occupancies = work.states, work.emissions, work.occupancies
    for state in range(len(beta)):
        store(beta, LANES * state, 1 / (1 + leak))
    returning = load(beta, 0)  # Σ initial·β

    for t in range(block.frames - 1, -1, -1):
        _read_emissions(block, t, 1 / load(work.totals, LANES * t), emissions)
        for pdf in range(len(occupancies)):
            store(occupancies, LANES * pdf, 0)
        inflows, leaked = work.inflows[t], leak * returning
        for group in range(len(inflows)):
            prefetch(inflows, LANES * (group + _AHEAD))
            pdf = graph.group_pdfs[group]
            outflow = load(emissions, pdf) * (load(beta, graph.group_targets[group]) + leaked)
            store(work.outflows, LANES * group, outflow)
            store(occupancies, pdf, load(occupancies, pdf) + load(inflows, LANES * group) * outflow)
        _write_gradient(block, t, load(scales, LANES * t), occupancies)

        returning = zeros(beta)
        for band in range(len(beta) // BAND):
            sums = _multiply_band(graph.out_of_states, band, work.outflows)
            returned = zeros(beta)
            for row in range(BAND):
                state = BAND * band + row
                store(beta, LANES * state, sums[row])
                returned += graph.initial[state] * sums[row]
            returning += returned
    return (1 + leak) * returning


@inlined
def _multiply_band(matrix: BandedMatrix, band: int, rows: Rows) -> tuple[Any, ...]:
    columns, values = matrix.columns, matrix.values
    start = matrix.band_ends[band - 1] if band else np.uint32(0)
    a = b = c = d = zeros(rows)
    for step in range(start, matrix.band_ends[band]):
        a += values[step, 0] * load(rows, columns[step, 0])
        b += values[step, 1] * load(rows, columns[step, 1])
        c += values[step, 2] * load(rows, columns[step, 2])
        d += values[step, 3] * load(rows, columns[step, 3])
    return a, b, c, d


@subroutine
def _read_emissions(block: Block, t: int, scale: Any, emissions: Rows) -> None:
    """Done again in the backward pass, which is quicker than storing the result."""
    width = width_of(emissions)
    for square in range(0, block.num_pdfs, width):
        first = min(square, block.num_pdfs - width)  # The last square overlaps the one before.
        shift = t * block.frame_stride + first
        into_lanes(block.output, block.starts, shift, emissions, LANES * first)
        for row in range(width):
            at = LANES * (first + row)
            store(emissions, at, scale * clamped_exp(load(emissions, at), OUTPUT_LIMIT))


@subroutine
def _write_gradient(block: Block, t: int, scale: Any, occupancies: Rows) -> None:
    for lane in range(len(block.pdfs)):
        pdfs, posteriors = block.pdfs[lane], block.posteriors[lane, t]
        for column in range(len(pdfs)):
            if posteriors[column]:
                occupancies[pdfs[column]].lanes[lane] -= posteriors[column]
    width = width_of(occupancies)
    for square in range(0, block.num_pdfs, width):
        first = min(square, block.num_pdfs - width)
        shift = t * block.frame_stride + first
        out_of_lanes(block.gradient, block.starts, shift, occupancies, LANES * first, scale)
