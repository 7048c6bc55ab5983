"""Time training with the default threads and with one, beside a busy process on each core."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from chainlab.cli.parsing import positive_int
from kaldi_egs import write_chain_dir
from kaldi_network import FEAT_DIM
from training import run_chainlab
from workloads import REFERENCE, SIZES, load_workload

SEQUENCES, MINIBATCHES = 32, 16
THREADS = {"one thread": 1, "default threads": None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=list(SIZES), default="an4")
    parser.add_argument("--busy", type=int, default=len(os.sched_getaffinity(0)), help="processes")
    parser.add_argument("--rounds", type=positive_int, default=3)
    parser.add_argument(
        "--reference", type=Path, default=REFERENCE, help="without this folder, data is made up"
    )
    options = parser.parse_args()
    workload = load_workload(options.workload, SEQUENCES, options.reference)
    speeds: dict[str, list[float]] = {name: [] for name in THREADS}
    with tempfile.TemporaryDirectory() as scratch:
        write_chain_dir(Path(scratch), workload, FEAT_DIM, MINIBATCHES)
        with busy_processes(options.busy):
            for number in range(options.rounds):
                for name, threads in THREADS.items():
                    speed, _ = run_chainlab(
                        Path(scratch), f"exp{number}{threads}", SEQUENCES, threads, "cpu"
                    )
                    speeds[name].append(speed)
    print(f"{workload.name}, beside {options.busy} busy process(es)")
    for name, values in speeds.items():
        spread = f"({min(values):,.0f} to {max(values):,.0f})"
        print(f"  {name:16}{statistics.median(values):8,.0f} frames/s {spread}")
    one, default = map(statistics.median, speeds.values())
    print(f"  the default is {default / one:.2f}× one thread")


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            process = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            stack.enter_context(process)
            stack.callback(process.kill)
        yield


if __name__ == "__main__":
    main()
