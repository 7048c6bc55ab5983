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
from chainlab.lfmmi.cpu.layout import BAND, BandedMatrix, GraphLayout

_AHEAD = 32  # Rows. The stored arrivals have long left the cache when the backward pass wants them.


class Workspace(NamedTuple):
    """One thread's memory."""

    arrivals: Rows  # [frames + 1, states]: α before its scaling and leak; two frames if no gradient
    totals: Rows  # [frames + 1]: the sums of those
    betas: Rows  # [states]
    outflows: Rows  # [states]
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
            log_probabilities[lane] += math.log(np.float64(work.totals[t + 1].lanes[lane]))
    if len(block.gradient):
        store(work.totals, 0, _backward(graph, leak, block, scales, work))
        for lane in range(len(log_probabilities)):
            if not abs(work.totals[0].lanes[lane] - 1) < OCCUPANCY_TOLERANCE:
                log_probabilities[lane] = math.nan


@subroutine
def _forward(graph: GraphLayout, leak: float, block: Block, work: Workspace) -> None:
    """α is arrivals / total + leak × initial. The product is linear, so α itself is not stored."""
    emissions, leaks = work.emissions, zeros(work.emissions) + leak
    for number, state in enumerate(graph.states):
        store(work.arrivals[0], LANES * number, state.initial)
    store(work.totals, 0, 1)

    for t in range(block.frames):
        _read_emissions(block, t, 1, emissions)
        before = work.arrivals[t % len(work.arrivals)]
        after = work.arrivals[(t + 1) % len(work.arrivals)]
        rescale, total = 1 / load(work.totals, LANES * t), zeros(before)
        for band in range(len(before) // BAND):
            sums = _multiply_band(graph.into_states, band, before)
            flows = zeros(before)
            for row in range(BAND):
                number = BAND * band + row
                state, at = graph.states[number], LANES * number
                entering = sums[row] * rescale + leaks * state.initial_inflow
                staying = (load(before, at) * rescale + leaks * state.initial) * state.loop
                flow = entering * load(emissions, state.entry_pdf)
                flow += staying * load(emissions, state.loop_pdf)
                store(after, at, flow)
                flows += flow
            total += flows
        store(work.totals, LANES * (t + 1), total)


@subroutine
def _backward(graph: GraphLayout, leak: float, block: Block, scales: Rows, work: Workspace) -> Any:
    """Return Σ α·β at the first frame, which is 1 if all went well."""
    betas, emissions, occupancies = work.betas, work.emissions, work.occupancies
    for number in range(len(betas)):
        store(betas, LANES * number, 1 / (1 + leak))
    returning, leaks = load(betas, 0), zeros(betas) + leak  # Σ initial·β

    for t in range(block.frames - 1, -1, -1):
        before, after = work.arrivals[t], work.arrivals[t + 1]
        rescale, rescale_after = (
            1 / load(work.totals, LANES * t),
            1 / load(work.totals, LANES * (t + 1)),
        )
        _read_emissions(block, t, rescale_after, emissions)
        for pdf in range(len(occupancies)):
            store(occupancies, LANES * pdf, 0)
        leaked, returning = leaks * returning, zeros(betas)
        for band in range(len(betas) // BAND):
            returned = zeros(betas)
            for row in range(BAND):
                number = BAND * band + row
                state, at = graph.states[number], LANES * number
                prefetch(before, at + LANES * _AHEAD)
                beta = load(betas, at) + leaked
                entering = load(emissions, state.entry_pdf) * beta
                staying = load(emissions, state.loop_pdf) * beta * state.loop
                store(work.outflows, at, entering)
                store(betas, at, staying)
                returned += entering * state.initial_inflow + staying * state.initial
                # Whatever reached the state without its self-loop came by its entry pdf.
                stayed = (load(before, at) * rescale + leaks * state.initial) * staying
                entered = load(after, at) * rescale_after * beta - stayed
                store(occupancies, state.loop_pdf, load(occupancies, state.loop_pdf) + stayed)
                store(occupancies, state.entry_pdf, load(occupancies, state.entry_pdf) + entered)
            returning += returned
        _write_gradient(block, t, load(scales, LANES * t), occupancies)

        for band in range(len(betas) // BAND):
            sums = _multiply_band(graph.out_of_states, band, work.outflows)
            for row in range(BAND):
                at = graph.out_of_states.rows[band, row]
                store(betas, at, load(betas, at) + sums[row])
    return (1 + leak) * returning


@inlined
def _multiply_band(matrix: BandedMatrix, band: int, rows: Rows) -> tuple[Any, ...]:
    columns, values = matrix.columns, matrix.values
    start = matrix.band_ends[band - 1] if band else np.uint32(0)
    a = b = c = d = zeros(rows)
    for step in range(start, matrix.band_ends[band]):
        one, two = load(rows, columns[step, 0]), load(rows, columns[step, 1])
        a += values[step, 0, 0] * one + values[step, 1, 0] * two
        b += values[step, 0, 1] * one + values[step, 1, 1] * two
        c += values[step, 0, 2] * one + values[step, 1, 2] * two
        d += values[step, 0, 3] * one + values[step, 1, 3] * two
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
