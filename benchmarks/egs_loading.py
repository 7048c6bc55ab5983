"""Time the egs loader alone, on one core and in workers, beside Kaldi's merging of the same egs.

It also times what a run pays before its first step, and scales that to a thousand hours.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

from chainlab.cli.parsing import positive_int
from chainlab.data.egs.indexed import EgsSet
from chainlab.kernels.cores import usable_cores
from chainlab.training.loader import Loader
from kaldi_egs import write_chain_dir
from kaldi_network import FEAT_DIM
from workloads import REFERENCE, SIZES, Workload, load_workload

FRAMES_IN_1000_HOURS = 1000 * 3600 * 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=list(SIZES), help="default: each in turn")
    parser.add_argument("--sequences", type=positive_int, default=64, help="in a minibatch")
    parser.add_argument("--minibatches", type=positive_int, default=200)
    parser.add_argument(
        "--reference", type=Path, default=REFERENCE, help="without this folder, data is made up"
    )
    options = parser.parse_args()
    torch.set_num_threads(1)
    for name in [options.workload] if options.workload else SIZES:
        workload = load_workload(name, options.sequences, options.reference)
        with tempfile.TemporaryDirectory() as scratch:
            write_chain_dir(Path(scratch), workload, FEAT_DIM, options.minibatches)
            compare(workload, Path(scratch, "egs/cegs.1.ark"))


def compare(workload: Workload, archive: Path) -> None:
    sequences, index = len(workload.numerators), archive.with_name("index")
    seconds = {}
    for name in ("indexing, once", "opening the index"):
        began = time.process_time()
        egs = EgsSet.open([archive], index)
        plan = egs.plan(sequences, [0])
        seconds[name] = time.process_time() - began
    frames = egs.num_frames * egs.subsampling

    began = time.process_time()
    for numbers in plan:
        egs.load(numbers, egs.left_context, egs.right_context, 0)
    ours = frames / (time.process_time() - began)
    workers = frames / seconds_in_workers(egs, plan)
    kaldi = frames / seconds_of_kaldi(archive, sequences)

    print(f"{workload.name}: {len(egs):,} egs, in input frames a second, not counting contexts")
    print(f"  Kaldi {kaldi:,.0f}; chainlab {ours:,.0f}, {ours / kaldi:.1f}× Kaldi")
    print(f"  from {usable_cores()} worker(s) to the trainer, by the clock: {workers:,.0f}")
    scale = FRAMES_IN_1000_HOURS / frames
    times = "; ".join(f"{name}, {each * scale:,.0f} s" for name, each in seconds.items())
    size = sum(path.stat().st_size for path in index.iterdir())
    print(f"  scaled to 1,000 hours: {times}; index of {size * scale / 1e6:.0f} MB")


def seconds_in_workers(egs: EgsSet, plan: Sequence[Any]) -> float:
    """Of a second epoch, as the workers stay for the whole of a training."""
    contexts = (egs.left_context, egs.right_context)
    task: Any = SimpleNamespace(load=lambda numbers, _: egs.load(numbers, *contexts, 0))
    with closing(Loader(task, usable_cores(), torch.device("cpu"))) as loader:
        for epoch in range(2):
            began = time.perf_counter()
            for _ in loader.load(plan, epoch):
                pass
        return time.perf_counter() - began


def seconds_of_kaldi(archive: Path, sequences: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    merge = ["nnet3-chain-merge-egs", f"--minibatch-size={sequences}"]
    subprocess.run([*merge, f"ark:{archive}", "ark:/dev/null"], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    main()
