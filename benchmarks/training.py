"""Time the training of one TDNN-F, on the same egs, in nnet3-chain-train and in chainlab train.

Both are held to the same cores. With several, Kaldi runs a job on each, as its users do.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from chainlab import ChainLoss, read_egs
from chainlab.cli.parsing import positive_int
from chainlab.models.products import linear
from chainlab.models.registry import contexts
from kaldi_egs import write_chain_dir
from kaldi_network import FEAT_DIM, twin_of, write_kaldi_network
from workloads import REFERENCE, SIZES, Workload, load_workload

# Kaldi compiles its computation in the first minibatch, and updates its natural-gradient
# estimates in each of the first ten but later in only every fourth.
WARM_UP, TIMED = 12, 12
TOLERANCE = 1e-3
_OBJECTIVE = re.compile(r"Average objective function for '(.+?)' for minibatches .* is (\S+) over")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=list(SIZES), help="default: each in turn")
    parser.add_argument("--sequences", type=positive_int, default=32, help="in a minibatch")
    parser.add_argument("--cores", type=positive_int, default=1)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="chainlab's")
    parser.add_argument("--precision", choices=("fp32", "auto"), default="fp32", help="chainlab's")
    parser.add_argument("--rounds", type=positive_int, default=3)
    parser.add_argument(
        "--reference", type=Path, default=REFERENCE, help="without this folder, data is made up"
    )
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    if options.cores > len(cores):
        parser.error(f"--cores: this machine has {len(cores)}")
    os.sched_setaffinity(0, cores[-options.cores :])
    torch.set_num_threads(options.cores)
    for name in [options.workload] if options.workload else SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            compare(
                load_workload(name, options.sequences, options.reference), Path(scratch), options
            )


def compare(workload: Workload, directory: Path, options: argparse.Namespace) -> None:
    sequences, num_pdfs = options.sequences, workload.graph.num_pdfs
    print(f"{workload.name}: {sequences} × {workload.frames} frames, {options.cores} core(s)")
    write_chain_dir(directory, workload, FEAT_DIM, WARM_UP + TIMED)
    write_kaldi_network(directory / "0.raw", num_pdfs)
    merge = ["nnet3-chain-merge-egs", f"--minibatch-size={sequences}"]
    merge += ["ark:egs/cegs.1.ark", "ark:merged.ark"]
    subprocess.run(merge, cwd=directory, check=True, capture_output=True)
    expected, flops = first_minibatch(workload, directory)

    speeds: dict[str, list[float]] = {"Kaldi": [], "chainlab": []}
    waiting = []
    for number in range(options.rounds):
        with ThreadPoolExecutor(options.cores) as pool:
            jobs = list(pool.map(run_kaldi, [directory] * options.cores))
        error = max(abs(jobs[0][1][name] / objf - 1) for name, objf in expected.items())
        if not error < TOLERANCE:
            raise SystemExit(f"on one minibatch Kaldi gives {jobs[0][1]}, and chainlab {expected}")
        speeds["Kaldi"].append(sum(sequences * workload.frames / seconds for seconds, _ in jobs))
        speed, share = run_chainlab(
            directory, f"exp{number}", sequences, options.cores, options.device, options.precision
        )
        speeds["chainlab"].append(speed)
        waiting.append(share)

    print(f"  with the same weights, both objectives differ from Kaldi's by {error:.0e} at most")
    medians = {name: statistics.median(values) for name, values in speeds.items()}
    for name, values in speeds.items():
        spread = f"({min(values):,.0f} to {max(values):,.0f})"
        ratio = medians[name] / medians["Kaldi"]
        print(f"  {name:10}{medians[name]:8,.0f} frames/s {spread:20}{ratio:5.1f}× Kaldi")
    print(f"  chainlab waits for data for {statistics.median(waiting):.1f}% of a step")
    if options.device == "cpu" and options.precision == "fp32":
        peak = sgemm_peak()
        limit = peak / flops * sequences * workload.frames
        print(
            f"  at sgemm's peak of {peak / 1e9:.0f} GFLOP/s, the products alone allow "
            f"{limit:,.0f} frames/s; chainlab is at {medians['chainlab'] / limit:.0%} of that"
        )


def first_minibatch(workload: Workload, directory: Path) -> tuple[dict[str, float], int]:
    """The objectives per frame that Kaldi should report, and the operations of the products."""
    network = twin_of(directory / "0.raw", workload.graph.num_pdfs)
    left, right = contexts(network)
    batches = read_egs(
        directory / "merged.ark", len(workload.numerators), left_context=left, right_context=right
    )
    batch = next(iter(batches))
    with FlopCounterMode(display=False) as counter:
        output, xent_output = network(batch.features)
        result = ChainLoss(workload.graph)(output, batch.supervision, xent_output)
        result.loss.backward()
    objectives = {"output": result.objf, "output-xent": result.xent_objf}
    per_frame = {name: float(objf / result.weight) for name, objf in objectives.items()}
    return per_frame, counter.get_total_flops()


def run_kaldi(directory: Path) -> tuple[float, dict[str, float]]:
    """Seconds a minibatch, from when its log lines arrive; and the first one's objectives."""
    command = ["nnet3-chain-train", "--use-gpu=no", "--print-interval=1", "--xent-regularize=0.1"]
    command += ["--leaky-hmm-coefficient=0.1", "0.raw", "den.fst", "ark:merged.ark", "/dev/null"]
    log, arrivals, first = "", [], dict[str, float]()
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, cwd=directory, env=environment, stderr=subprocess.PIPE, text=True
    ) as kaldi:
        for line in kaldi.stderr or ():
            log += line
            if match := _OBJECTIVE.search(line):
                first.setdefault(match[1], float(match[2]))
                if match[1] == "output":
                    arrivals.append(time.perf_counter())
    if kaldi.returncode or len(arrivals) <= TIMED:
        raise SystemExit(f"nnet3-chain-train failed:\n{log}")
    return (arrivals[-1] - arrivals[-1 - TIMED]) / TIMED, first


def run_chainlab(
    directory: Path,
    name: str,
    sequences: int,
    threads: int | None,
    device: str,
    precision: str = "fp32",
) -> tuple[float, float]:
    """Frames a second in the second epoch, and the percentage of it spent waiting for data."""
    command = [sys.executable, "-m", "chainlab", "train", "--egs=egs", "--den-fst=den.fst", name]
    settings = ["epochs=2", f"minibatch_size={sequences}", f"device={device}"]
    settings.append(f"precision={precision}")
    command += [f"--set=train.{setting}" for setting in settings]
    environment = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    if threads:
        environment["OMP_NUM_THREADS"] = str(threads)
    log = subprocess.check_output(command, cwd=directory, env=environment, text=True)
    speed, waiting = re.findall(r"(\d+) frames/s, (\S+)% of it waiting", log)[-1]
    return float(speed), float(waiting)


def sgemm_peak(size: int = 2048) -> float:
    """Operations a second on large square matrices, by the faster of torch's two libraries."""
    matrix, seconds = torch.randn(size, size), []
    for product in [linear, torch.nn.functional.linear] * 5:
        start = time.perf_counter()
        product(matrix, matrix)
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)


if __name__ == "__main__":
    main()
