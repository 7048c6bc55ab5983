"""How far the CPU denominator kernel is from the cache bandwidth of one core.

The kernel's loads and stores are counted in three kinds, by the size of the data that each ranges
over. Each kind is then timed as a plain sequential read of as many bytes, from a buffer of that
size. The sum is what the kernel would take if moving bytes at that rate were its only cost. A row
that is used again soon comes from a nearer cache, so the kernel can beat that sum. What it cannot
beat is reading all its bytes from the L1 cache, which is timed too.
"""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np

from chainlab.cli.parsing import positive_int
from chainlab.lfmmi.cpu import denominator
from chainlab.lfmmi.cpu.backend import Minibatch, NumbaBackend
from chainlab.lfmmi.cpu.block import Floats, aligned, aligned_rows
from chainlab.lfmmi.cpu.lanes import LANES, load, store, zeros
from timing import time_in_turn
from workloads import REFERENCE, SIZES, Workload, load_workload

ROW = 4 * LANES  # bytes
WITHIN_L1 = 16 << 10


class Traffic(NamedTuple):
    moved: int
    working_set: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=list(SIZES), help="default: each in turn")
    parser.add_argument("--sequences", type=positive_int, help="default: 32 for an4, 64 for large")
    parser.add_argument("--rounds", type=positive_int, default=15)
    parser.add_argument(
        "--reference", type=Path, default=REFERENCE, help="without this folder, data is made up"
    )
    options = parser.parse_args()
    for name in [options.workload] if options.workload else SIZES:
        compare(load_workload(name, options.sequences, options.reference), options.rounds)


def compare(workload: Workload, rounds: int) -> None:
    print(workload)
    backend = NumbaBackend(workload.graph, leak=0.1)
    kinds = count_traffic(backend, workload)
    rivals = {name: reader(traffic) for name, traffic in kinds.items()}
    everything = sum(traffic.moved for traffic in kinds.values())
    rivals["all from L1"] = reader(Traffic(everything, WITHIN_L1))
    rivals["the kernel"] = kernel(backend, workload)
    for warm_up in rivals.values():
        warm_up()
    timings = time_in_turn(rivals, rounds)

    for name, timing in timings.items():
        moved = kinds[name].moved if name in kinds else everything
        label = f"{name}: {moved / 1e6:.0f} MB"
        if name in kinds:
            label += f" within {kinds[name].working_set / 1e6:.2f} MB"
        print(f"  {label:48}{timing!s:32}{moved / timing.median / 1e9:6.0f} GB/s")
    streaming, l1 = sum(timings[name].median for name in kinds), timings["all from L1"].median
    taken = timings["the kernel"].median
    print(
        f"  the kernel runs at {streaming / taken:.0%} of streaming speed, {l1 / taken:.0%} of L1's"
    )


def count_traffic(backend: NumbaBackend, workload: Workload) -> dict[str, Traffic]:
    layout, frames, pdfs = backend.layout, workload.frames, workload.graph.num_pdfs
    groups, states = len(layout.group_pdfs), len(layout.initial)
    arcs = layout.into_groups.columns.size + layout.out_of_states.columns.size  # both passes
    blocks = math.ceil(len(workload.numerators) / LANES)

    # A frame's rows, forward plus backward. An arc also has a column and a value, of 4 bytes each.
    passes = ROW * ((3 + 5) * groups + (3 + 1) * states + (1 + 3) * pdfs) + 8 * arcs
    # The inflows are written and read once; the output is read twice, and the gradient written.
    history = ROW * (2 * groups + 3 * pdfs)
    by_frame = {
        "rows summed over arcs": Traffic(ROW * arcs, ROW * groups),
        "arcs and other rows": Traffic(passes, ROW * (groups + 2 * states + 2 * pdfs) + 4 * arcs),
        "all frames' data": Traffic(history, ROW * frames * (groups + 2 * blocks * pdfs)),
    }
    return {
        name: traffic._replace(moved=blocks * frames * traffic.moved)
        for name, traffic in by_frame.items()
    }


def kernel(backend: NumbaBackend, workload: Workload) -> Callable[[], None]:
    supervision, frames = workload.supervision(), workload.frames
    posteriors = np.zeros(supervision.pdfs_by_frame.shape, np.float32)
    minibatch = Minibatch(workload.outputs()[0].transpose(0, 1), supervision, posteriors, True)
    firsts = range(0, supervision.num_sequences, LANES)
    blocks = [minibatch.block(slice(first, first + LANES)) for first in firsts]
    shapes = backend.workspace_shapes(frames, need_gradient=True)
    work = denominator.Workspace(*(aligned_rows(LANES, *shape) for shape in shapes))
    scales, results = np.ones(frames, work.totals.dtype), np.empty(LANES)

    def run() -> None:
        for block in blocks:
            denominator.forward_backward(backend.layout, backend.leak, block, scales, results, work)
            if not np.isfinite(results).all():
                raise SystemExit("the kernel failed its forward-backward check")

    return run


def reader(traffic: Traffic) -> Callable[[], None]:
    buffer = aligned(math.ceil(traffic.working_set / (8 * ROW)), 8 * LANES)
    buffer.fill(1)
    return lambda: stream(buffer, traffic.moved // (8 * ROW), aligned(LANES))


@numba.njit
def stream(buffer: Floats, steps: int, total: Floats) -> None:
    """Read eight rows a step, round and round the buffer."""
    a = b = c = d = zeros(buffer)
    for done in range(0, steps, len(buffer)):
        for step in range(min(len(buffer), steps - done)):
            at = 8 * LANES * step
            a += load(buffer, at) + load(buffer, at + LANES)
            b += load(buffer, at + 2 * LANES) + load(buffer, at + 3 * LANES)
            c += load(buffer, at + 4 * LANES) + load(buffer, at + 5 * LANES)
            d += load(buffer, at + 6 * LANES) + load(buffer, at + 7 * LANES)
    store(total, 0, a + b + c + d)


if __name__ == "__main__":
    main()
