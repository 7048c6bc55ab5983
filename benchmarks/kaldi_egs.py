"""A workload as files that both trainers read: its graph and numerators, on random features."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from chainlab.kaldi.fst import Acceptor
from workloads import Workload

_CONTEXT = 16


def write_chain_dir(directory: Path, workload: Workload, feat_dim: int, minibatches: int) -> None:
    """Write `den.fst`, and an egs directory whose archive repeats one minibatch's egs."""
    (directory / "egs").mkdir()
    _kaldi(["fstcompile", "-", str(directory / "den.fst")], _fst_text(workload.graph.fst))
    generator = np.random.default_rng(0)
    times = range(-_CONTEXT, 3 * workload.frames + _CONTEXT)
    shape = (len(times), feat_dim)
    text = "".join(
        f"eg{number} {_eg_text(workload, numerator, times, generator.normal(size=shape))}"
        for number, numerator in enumerate(workload.numerators)
    )
    one = directory / "egs/valid_diagnostic.cegs"
    # Merging them one by one does nothing but compress the features, as real egs have them.
    _kaldi(
        ["nnet3-chain-merge-egs", "--minibatch-size=1", "--compress", "ark:-", f"ark:{one}"], text
    )
    (directory / "egs/cegs.1.ark").write_bytes(one.read_bytes() * minibatches)


def _eg_text(
    workload: Workload, numerator: Acceptor, times: range, features: Iterable[Iterable[float]]
) -> str:
    rows = "\n".join(" ".join(f"{value:.3f}" for value in row) for row in features)
    fst, has_loops = f"\n{_fst_text(numerator)}\n", (numerator.sources == numerator.targets).any()
    return (
        f"<Nnet3ChainEg> <NumInputs> 1 <NnetIo> input {_indexes(times)} [\n{rows} ]\n</NnetIo> "
        f"<NumOutputs> 1 <NnetChainSup> output {_indexes(range(0, 3 * workload.frames, 3))} "
        f"<Supervision> <Weight> 1 <NumSequences> 1 <FramesPerSeq> {workload.frames} "
        f"<LabelDim> {workload.graph.num_pdfs} "
        f"<End2End> {f'T <Fsts> {fst}</Fsts>' if has_loops else f'F {fst}'} </Supervision> "
        f"<DW2> [ {'1 ' * workload.frames}]\n</NnetChainSup> </Nnet3ChainEg> \n"
    )


def _indexes(times: range) -> str:
    return f"<I1V> {len(times)} " + " ".join(f"<I1> 0 {time} 0" for time in times)


def _fst_text(fst: Acceptor) -> str:
    """The text format takes the first line's state for the start."""
    arcs = zip(fst.sources, fst.targets, fst.labels, fst.costs, strict=True)
    lines = [
        f"{source} {target} {label} {label} {cost}\n"
        for source, target, label, cost in sorted(arcs, key=lambda arc: arc[0] != fst.start)
    ]
    finals = (f"{state} {cost}\n" for state, cost in enumerate(fst.final_costs) if cost < np.inf)
    return "".join([*lines, *finals])


def _kaldi(command: list[str], text: str) -> None:
    subprocess.run(command, input=text, text=True, check=True, capture_output=True)
