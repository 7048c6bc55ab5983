"""The numerator's forward-backward in log space, with a block of arcs across the threads."""

from typing import TypeAlias

import triton
import triton.language as tl

Pointer: TypeAlias = tl.tensor

_BLOCK = tl.constexpr(256)
_NEVER = tl.constexpr(float("-inf"))


@triton.jit(do_not_specialize=["frames", "width", "num_states"])
def forward_backward(
    starts: Pointer,  # From here to `scores`, Supervision.graphs.
    first_states: Pointer,
    first_arcs: Pointer,
    final_scores: Pointer,
    sources: Pointer,
    targets: Pointer,
    columns: Pointer,
    scores: Pointer,
    emissions: Pointer,  # [sequences, frames, width]
    posteriors: Pointer,  # likewise, and zero on entry
    peaks: Pointer,  # float64 [frames + 1, states], −∞ on entry; α = peaks + log(sums)
    sums: Pointer,  # likewise, but zero
    occupancies: Pointer,  # likewise, but zero
    log_probabilities: Pointer,  # float64 [sequences]
    frames: int,
    width: int,
    num_states: int,
) -> None:
    sequence = tl.program_id(0).to(tl.int64)
    first_state, end_state = tl.load(first_states + sequence), tl.load(first_states + sequence + 1)
    first_arc, end_arc = tl.load(first_arcs + first_state), tl.load(first_arcs + end_state)
    threads = tl.arange(0, _BLOCK)
    # Where the current frame begins in the arrays by state, and in those by column.
    now, row = first_state.to(tl.int64), sequence * frames * width

    start = tl.load(starts + sequence)
    tl.store(peaks + now + start, 0.0, mask=start >= 0)
    tl.store(sums + now + start, 1.0, mask=start >= 0)
    tl.debug_barrier()

    for _ in range(frames):
        for step in tl.static_range(2):  # Find each state's best score, then sum relative to it.
            for first in range(first_arc, end_arc, _BLOCK):
                arcs = tl.minimum(first + threads, end_arc - 1)
                score = _alpha(peaks, sums, now + tl.load(sources + arcs)) + tl.load(scores + arcs)
                score += tl.load(emissions + row + tl.load(columns + arcs))
                live = (first + threads < end_arc) & (score > _NEVER)
                target = now + num_states + tl.load(targets + arcs)
                if step == 0:
                    tl.atomic_max(peaks + target, score, mask=live, sem="relaxed")
                else:
                    share = tl.exp(score - tl.load(peaks + target, mask=live, other=0.0))
                    tl.atomic_add(sums + target, share, mask=live, sem="relaxed")
            tl.debug_barrier()
        now += num_states
        row += width

    count = end_state - first_state
    final_scores += first_state
    bests = tl.full([_BLOCK], _NEVER, tl.float64)
    for first in range(0, count, _BLOCK):
        bests = tl.maximum(bests, _ending(peaks, sums, now, final_scores, first + threads, count))
    best = tl.max(bests)
    pivot = tl.where(best > _NEVER, best, 0.0)
    shares = tl.zeros([_BLOCK], tl.float64)
    for first in range(0, count, _BLOCK):
        shares += tl.exp(_ending(peaks, sums, now, final_scores, first + threads, count) - pivot)
    total = tl.maximum(tl.sum(shares), 1.0)
    tl.store(log_probabilities + sequence, best + tl.log(total))
    for first in range(0, count, _BLOCK):
        states = first + threads
        ending = tl.exp(_ending(peaks, sums, now, final_scores, states, count) - pivot)
        tl.store(occupancies + now + states, ending / total, mask=states < count)
    tl.debug_barrier()

    # Going back, each state hands its occupancy to its incoming arcs, in proportion to their α.
    for _ in range(frames):
        now -= num_states
        row -= width
        for first in range(first_arc, end_arc, _BLOCK):
            arcs = tl.minimum(first + threads, end_arc - 1)
            source, column = now + tl.load(sources + arcs), row + tl.load(columns + arcs)
            score = _alpha(peaks, sums, source) + tl.load(scores + arcs)
            score += tl.load(emissions + column)
            live = (first + threads < end_arc) & (score > _NEVER)
            target = now + num_states + tl.load(targets + arcs)
            share = tl.exp(score - tl.where(live, _alpha(peaks, sums, target), 0.0))
            occupancy = tl.load(occupancies + target, mask=live, other=0.0) * share
            tl.atomic_add(occupancies + source, occupancy, mask=live, sem="relaxed")
            tl.atomic_add(posteriors + column, occupancy.to(tl.float32), mask=live, sem="relaxed")
        tl.debug_barrier()


@triton.jit
def _alpha(peaks: Pointer, sums: Pointer, places: tl.tensor) -> tl.tensor:
    # The sum of a state that was reached includes its peak's own share, which is 1.
    return tl.load(peaks + places) + tl.log(tl.maximum(tl.load(sums + places), 1.0))


@triton.jit
def _ending(
    peaks: Pointer, sums: Pointer, now: int, final_scores: Pointer, states: tl.tensor, count: int
) -> tl.tensor:
    """The score of the paths that end in each of `states`; −∞ from `count` on."""
    final_score = tl.load(final_scores + states, mask=states < count, other=_NEVER)
    return _alpha(peaks, sums, now + tl.minimum(states, count - 1)) + final_score
