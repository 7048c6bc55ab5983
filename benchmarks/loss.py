"""Time the LF-MMI loss with its gradient, in Kaldi and in chainlab.

Needs the binding that local/build_kaldi_pybind.sh builds. Kaldi always runs on the CPU, where
only its numerator can use more than one thread. One row adds the cross-entropy head, as the
trainer does; Kaldi's loss has no counterpart, because its network takes that softmax.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure
from torch import Tensor

from chainlab import ChainLoss
from chainlab.cli.parsing import positive_int
from chainlab.errors import ChainlabError
from chainlab.lfmmi.selection import BACKEND_NAMES
from chainlab.training.session import keep_freed_memory
from timing import time_in_turn
from workloads import REFERENCE, SIZES, Workload, load_workload

try:
    from chainlab.lfmmi import kaldi
except ChainlabError as error:
    raise SystemExit(str(error)) from None
from kaldi_pybind import chain, nnet3

LEAK = 0.1
TOLERANCE = 1e-4

Contender = Callable[[], tuple[float, Tensor]]
"""Returns the objective and the loss's gradient, or for Kaldi the objective's."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=list(SIZES), help="default: each in turn")
    parser.add_argument(
        "--sequences", type=positive_int, nargs="+", help="default: 32 for an4, 64 for large"
    )
    parser.add_argument("--threads", type=positive_int, default=1)
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--backend", choices=BACKEND_NAMES, default="auto")
    parser.add_argument("--rounds", type=positive_int, default=7)
    parser.add_argument(
        "--reference", type=Path, default=REFERENCE, help="without this folder, data is made up"
    )
    parser.add_argument("--plot", type=Path, help="draw the ratios against --sequences there")
    options = parser.parse_args()
    if options.device.type == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda: torch finds no GPU")
    keep_freed_memory()  # As in training. It serves Kaldi's allocations too.
    ratios: dict[str, dict[int, float]] = {}
    for name in [options.workload] if options.workload else SIZES:
        for sequences in options.sequences or [None]:
            workload = load_workload(name, sequences, options.reference)
            ratios.setdefault(name, {})[len(workload.numerators)] = compare(workload, options)
    if options.plot:
        plot(ratios, options.plot)


def plot(ratios: dict[str, dict[int, float]], path: Path) -> None:
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.add_subplot(xlabel="Sequences in the minibatch", ylabel="Times Kaldi's speed")
    for name, by_size in ratios.items():
        axes.plot(list(by_size), list(by_size.values()), marker="o", label=name)
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)


def compare(workload: Workload, options: argparse.Namespace) -> float:
    """Print the times, and return how many times as fast as Kaldi one thread is."""
    print(workload)
    output, xent_output = workload.outputs()
    kaldi = kaldi_contender(workload, output, options.threads)
    ours = {
        f"chainlab, {options.device}, threads={threads}": chainlab_contender(
            workload, [output], threads, options
        )
        for threads in sorted({1, options.threads})
    }

    kaldi_objf, kaldi_derivative = kaldi()
    for name, contender in ours.items():
        objf, gradient = contender()
        objf_error = abs(objf / kaldi_objf - 1)
        gradient_error = float((gradient.cpu() + kaldi_derivative).abs().max())
        errors = f"objective {objf_error:.0e} relative, gradient {gradient_error:.0e} absolute"
        if not (objf_error < TOLERANCE and gradient_error < TOLERANCE):
            raise SystemExit(f"{name} differs from Kaldi: {errors}")
    print(f"  difference from Kaldi: {errors}")

    both = chainlab_contender(workload, [output, xent_output], options.threads, options)
    timings = time_in_turn({"Kaldi": kaldi, **ours, "with xent_output": both}, options.rounds)
    with_xent = timings.pop("with xent_output")
    for name, timing in timings.items():
        print(f"  {name:26}{timing!s:34}{timings['Kaldi'].median / timing.median:6.1f}× Kaldi")
    print(f"  {'  with xent_output':26}{with_xent}")
    if options.threads > 1:
        one, many = (timings[name].median for name in ours)
        print(f"  {options.threads} threads are {one / many:.2f}× one")
    return timings["Kaldi"].median / timings[next(iter(ours))].median


def chainlab_contender(
    workload: Workload, outputs: list[Tensor], threads: int, options: argparse.Namespace
) -> Contender:
    supervision = workload.supervision().to(options.device)
    leaves = [output.detach().to(options.device).requires_grad_() for output in outputs]
    criterion = ChainLoss(workload.graph, LEAK, backend=options.backend)

    def run() -> tuple[float, Tensor]:
        torch.set_num_threads(threads)
        output, *xent_output = (leaf.transpose(0, 1) for leaf in leaves)
        result = criterion(output, supervision, *xent_output)
        gradient, *_ = torch.autograd.grad(result.loss, leaves)
        return float(result.objf), gradient  # Reading the objective waits for a GPU.

    run()  # Compiles, and on a GPU runs the reference back end once.
    return run


def kaldi_contender(workload: Workload, output: Tensor, threads: int) -> Contender:
    graph = kaldi.to_kaldi_graph(workload.graph)
    supervision = stored_supervision(workload) or kaldi.to_kaldi_supervision(
        workload.numerators, workload.frames, workload.graph.num_pdfs
    )
    options = kaldi.to_kaldi_options(LEAK, threads)
    derivative = torch.empty_like(output)
    matrices = [tensor.flatten(0, 1).numpy() for tensor in (output, derivative)]

    def run() -> tuple[float, Tensor]:
        objf, _, _ = chain.ComputeChainObjfAndDeriv(options, graph, supervision, *matrices)
        return objf, derivative

    return run


def stored_supervision(workload: Workload) -> Any:
    """The minibatch as Kaldi merged it, if it did: Kaldi has a faster numerator for those."""
    if workload.archive is None or len(workload.numerators) == 1:
        return None
    _, example = nnet3.ReadChainExamples(f"ark:{workload.archive}")[0]
    supervision = example.outputs[0].supervision
    return supervision if supervision.num_sequences == len(workload.numerators) else None


if __name__ == "__main__":
    main()
