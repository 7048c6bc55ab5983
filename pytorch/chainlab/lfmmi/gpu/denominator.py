"""The denominator's forward-backward, on tiles of some rows of the graph by LANES sequences.

Those sequences lie side by side in memory, so one wide load serves an arc for them all. A team of
thread blocks shares out their rows, and meets after each pass. The grid is [teams, members].
"""

from typing import TypeAlias

import triton
import triton.language as tl

Pointer: TypeAlias = tl.tensor

LANES = tl.constexpr(32)
BAND = tl.constexpr(64)
_STEPS = tl.constexpr(4)  # Arcs that a thread fetches at once, to hide the wait for memory.


@triton.jit(do_not_specialize=["frames"])
def forward(
    band_ends: Pointer,  # These three are GraphLayout.into_groups.
    columns: Pointer,
    values: Pointer,
    group_targets: Pointer,
    group_pdfs: Pointer,
    group_initial: Pointer,
    emissions: Pointer,  # [teams, frames, pdfs, LANES]
    inflows: Pointer,  # [teams, frames, groups, LANES]
    totals: Pointer,  # [teams, frames + 1, LANES]: 1, then zeros
    arriving: Pointer,  # [teams, frames + 1, states, LANES]: the initial probabilities, then zeros
    arrivals: Pointer,  # [teams], zero
    frames: int,
    num_states: int,
    num_groups: int,
    num_pdfs: int,
    leak: float,
) -> None:
    """Fill in `totals`, whose product is the probability but for the last leak, and `inflows`."""
    team, member, members = tl.program_id(0).to(tl.int64), tl.program_id(1), tl.num_programs(1)
    emissions += team * frames * num_pdfs * LANES
    inflows += team * frames * num_groups * LANES
    totals += team * (frames + 1) * LANES + tl.arange(0, LANES)[None, :]
    arriving += team * (frames + 1) * num_states * LANES

    for t in range(frames):
        rescaling, onward = 1 / tl.load(totals), arriving + num_states * LANES
        flows = tl.zeros([BAND, LANES], tl.float32)
        for band in range(member, num_groups // BAND, members):
            groups = _rows(band)
            emission = tl.load(_tile(emissions, tl.load(group_pdfs + groups)))
            inflow = _multiply_band(band_ends, columns, values, band, arriving) * rescaling
            inflow += leak * tl.load(group_initial + groups)[:, None]
            tl.store(_tile(inflows, groups), inflow)
            flow = inflow * emission
            tl.atomic_add(_tile(onward, tl.load(group_targets + groups)), flow, sem="relaxed")
            flows += flow
        totals += LANES
        tl.atomic_add(totals, tl.sum(flows, 0, keep_dims=True), sem="relaxed")
        _meet(arrivals + team, t + 1)
        arriving = onward
        emissions += num_pdfs * LANES
        inflows += num_groups * LANES


@triton.jit(do_not_specialize=["frames"])
def backward(
    band_ends: Pointer,  # These three are GraphLayout.out_of_states.
    columns: Pointer,
    values: Pointer,
    group_targets: Pointer,
    group_pdfs: Pointer,
    group_initial: Pointer,
    emissions: Pointer,
    inflows: Pointer,  # Each frame's give way to its outflows.
    totals: Pointer,
    beta: Pointer,  # [teams, states, LANES], 1 / (1 + leak)
    returning: Pointer,  # [teams, frames + 1, LANES], Σ initial·β: zeros, then 1 / (1 + leak)
    occupancies: Pointer,  # shaped as the emissions, and zero
    arrivals: Pointer,
    frames: int,
    num_states: int,
    num_groups: int,
    num_pdfs: int,
    leak: float,
) -> None:
    team, member, members = tl.program_id(0).to(tl.int64), tl.program_id(1), tl.num_programs(1)
    beta += team * num_states * LANES

    for done in range(frames):
        frame = (team + 1) * frames - 1 - done
        by_pdf, outflows = frame * num_pdfs * LANES, inflows + frame * num_groups * LANES
        now = (frame + team) * LANES + tl.arange(0, LANES)[None, :]
        rescaling = 1 / tl.load(totals + now + LANES)
        leaked = leak * tl.load(returning + now + LANES)
        returns = tl.zeros([BAND, LANES], tl.float32)
        for band in range(member, num_groups // BAND, members):
            groups = _rows(band)
            pdfs = tl.load(group_pdfs + groups)
            onward = tl.load(_tile(beta, tl.load(group_targets + groups))) + leaked
            outflow = tl.load(_tile(emissions + by_pdf, pdfs)) * rescaling * onward
            occupancy = tl.load(_tile(outflows, groups)) * outflow
            tl.store(_tile(outflows, groups), outflow)
            tl.atomic_add(_tile(occupancies + by_pdf, pdfs), occupancy, sem="relaxed")
            returns += tl.load(group_initial + groups)[:, None] * outflow
        tl.atomic_add(returning + now, tl.sum(returns, 0, keep_dims=True), sem="relaxed")
        _meet(arrivals + team, 2 * done + 1)

        for band in range(member, num_states // BAND, members):
            product = _multiply_band(band_ends, columns, values, band, outflows)
            tl.store(_tile(beta, _rows(band)), product)
        _meet(arrivals + team, 2 * done + 2)


@triton.jit
def _multiply_band(
    band_ends: Pointer, columns: Pointer, values: Pointer, band: int, vectors: Pointer
) -> tl.tensor:
    begin, end = tl.load(band_ends + band - 1, mask=band > 0, other=0), tl.load(band_ends + band)
    sums = tl.zeros([BAND, LANES], tl.float32)
    for first in range(begin, end, _STEPS):
        for step in tl.static_range(_STEPS):
            places, present = _rows(first + step), first + step < end
            column = tl.load(columns + places, mask=present, other=0)
            vector = tl.load(_tile(vectors, column), mask=present, other=0.0)
            sums += tl.load(values + places, mask=present, other=0.0)[:, None] * vector
    return sums


@triton.jit
def _rows(band: int) -> tl.tensor:
    return tl.arange(0, BAND) + band * BAND


@triton.jit
def _tile(vectors: Pointer, rows: tl.tensor) -> tl.tensor:
    return vectors + rows[:, None] * LANES + tl.arange(0, LANES)[None, :]


@triton.jit
def _meet(arrivals: Pointer, meetings: int) -> None:
    """Wait for the whole team, and see what it wrote. All its members must be running at once."""
    tl.debug_barrier()
    tl.atomic_add(arrivals, 1, sem="release")
    while tl.atomic_add(arrivals, 0, sem="acquire") < meetings * tl.num_programs(1):
        pass
    tl.debug_barrier()
