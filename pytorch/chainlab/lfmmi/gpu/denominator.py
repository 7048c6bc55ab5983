"""The denominator's forward-backward, with a band of groups or of states across the threads."""

from typing import TypeAlias

import triton
import triton.language as tl

from chainlab.lfmmi.backend import OCCUPANCY_TOLERANCE, OUTPUT_LIMIT

Pointer: TypeAlias = tl.tensor

BAND = tl.constexpr(256)
_STEPS = tl.constexpr(8)  # Arcs that a thread fetches at once, to hide the wait for memory.
_LIMIT = tl.constexpr(OUTPUT_LIMIT)
_TOLERANCE = tl.constexpr(OCCUPANCY_TOLERANCE)


@triton.jit(do_not_specialize=["frames"])
def forward(
    band_ends: Pointer,  # These three are GraphLayout.into_groups.
    columns: Pointer,
    values: Pointer,
    group_targets: Pointer,
    group_pdfs: Pointer,
    initial: Pointer,
    output: Pointer,  # [sequences, frames, pdfs]
    alpha: Pointer,  # [sequences, states]
    arriving: Pointer,  # [sequences, states]
    inflows: Pointer,  # [sequences, frames, groups]
    totals: Pointer,  # [sequences, frames]
    sequence_stride: int,
    frame_stride: int,
    frames: int,
    num_states: int,
    num_groups: int,
    leak: float,
) -> None:
    """Fill in `totals`, whose product is the probability but for the last leak, and `inflows`."""
    sequence = tl.program_id(0).to(tl.int64)
    output += sequence * sequence_stride
    alpha += sequence * num_states
    arriving += sequence * num_states
    inflows += sequence * frames * num_groups
    totals += sequence * frames
    threads = tl.arange(0, BAND)

    for first in range(0, num_states, BAND):
        states = first + threads
        tl.store(alpha + states, (1 + leak) * tl.load(initial + states))

    for t in range(frames):
        for first in range(0, num_states, BAND):
            tl.store(arriving + first + threads, 0.0)
        tl.debug_barrier()

        flows = tl.zeros([BAND], tl.float32)
        for first in range(0, num_groups, BAND):
            groups = first + threads
            inflow = _multiply_band(band_ends, columns, values, first // BAND, alpha)
            tl.store(inflows + groups, inflow)
            flow = inflow * _emission(output + tl.load(group_pdfs + groups))
            tl.atomic_add(arriving + tl.load(group_targets + groups), flow, sem="relaxed")
            flows += flow
        total = tl.sum(flows)
        tl.store(totals + t, total)
        tl.debug_barrier()

        for first in range(0, num_states, BAND):
            states = first + threads
            leaked = leak * tl.load(initial + states)
            tl.store(alpha + states, tl.load(arriving + states) / total + leaked)
        tl.debug_barrier()
        output += frame_stride
        inflows += num_groups


@triton.jit(do_not_specialize=["frames"])
def backward(
    band_ends: Pointer,  # These three are GraphLayout.out_of_states.
    columns: Pointer,
    values: Pointer,
    group_targets: Pointer,
    group_pdfs: Pointer,
    initial: Pointer,
    output: Pointer,
    beta: Pointer,  # [sequences, states]
    outflows: Pointer,  # [sequences, groups]
    inflows: Pointer,
    totals: Pointer,
    scales: Pointer,  # [sequences, frames]
    gradient: Pointer,  # strided as the output, and zero on entry
    sequence_stride: int,
    frame_stride: int,
    frames: int,
    num_states: int,
    num_groups: int,
    leak: float,
) -> None:
    """Add the scaled occupancies to `gradient`. If they fail their check, spoil `totals`."""
    sequence = tl.program_id(0).to(tl.int64)
    frame = sequence * sequence_stride + tl.cast(frames, tl.int64) * frame_stride
    beta += sequence * num_states
    outflows += sequence * num_groups
    inflows += (sequence + 1) * frames * num_groups
    totals += sequence * frames
    scales += sequence * frames
    threads = tl.arange(0, BAND)

    # Σ initial·β and Σ occupancy, each spread over the threads
    returning = tl.zeros([BAND], tl.float32)
    occupancies = tl.zeros([BAND], tl.float32)
    for first in range(0, num_states, BAND):
        states = first + threads
        tl.store(beta + states, 1 / (1 + leak))
        returning += tl.load(initial + states) / (1 + leak)
    tl.debug_barrier()

    for t in range(frames - 1, -1, -1):
        frame -= frame_stride
        inflows -= num_groups
        leaked = leak * tl.sum(returning)
        total, scale = tl.load(totals + t), tl.load(scales + t)
        occupancies = tl.zeros([BAND], tl.float32)
        for first in range(0, num_groups, BAND):
            groups = first + threads
            places = frame + tl.load(group_pdfs + groups)
            onward = tl.load(beta + tl.load(group_targets + groups)) + leaked
            outflow = _emission(output + places) / total * onward
            tl.store(outflows + groups, outflow)
            occupancy = tl.load(inflows + groups) * outflow
            tl.atomic_add(gradient + places, scale * occupancy, sem="relaxed")
            occupancies += occupancy
        tl.debug_barrier()

        returning = tl.zeros([BAND], tl.float32)
        for first in range(0, num_states, BAND):
            states = first + threads
            product = _multiply_band(band_ends, columns, values, first // BAND, outflows)
            tl.store(beta + states, product)
            returning += tl.load(initial + states) * product
        tl.debug_barrier()

    sums_to_one = tl.abs(tl.sum(occupancies) - 1) < _TOLERANCE
    tl.store(totals, float("nan"), mask=not sums_to_one)


@triton.jit
def _multiply_band(
    band_ends: Pointer, columns: Pointer, values: Pointer, band: int, vector: Pointer
) -> tl.tensor:
    begin = tl.load(band_ends + band - 1, mask=band > 0, other=0)
    end = tl.load(band_ends + band)
    sums = tl.zeros([_STEPS, BAND], tl.float32)
    for first in range(begin, end, _STEPS):
        steps = first + tl.arange(0, _STEPS)[:, None]
        places, present = steps * BAND + tl.arange(0, BAND)[None, :], steps < end
        column = tl.load(columns + places, mask=present, other=0)
        sums += tl.load(values + places, mask=present, other=0.0) * tl.load(vector + column)
    return tl.sum(sums, axis=0)


@triton.jit
def _emission(outputs: Pointer) -> tl.tensor:
    return tl.exp(tl.clamp(tl.load(outputs), -_LIMIT, _LIMIT))
