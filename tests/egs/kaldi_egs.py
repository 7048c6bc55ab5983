"""Random chain egs, put into binary form by Kaldi's own programs."""

import shutil
import subprocess
from dataclasses import dataclass

import numpy as np

from chainlab.kaldi.fst import Acceptor
from lfmmi.synthetic import constrained, cyclic, fst_text
from prerequisites import require

NUM_PDFS = 11


def kaldi(*command, stdin=b""):
    require(shutil.which(command[0]), f"needs Kaldi's {command[0]} on PATH")
    process = subprocess.run([str(word) for word in command], input=stdin, capture_output=True)
    assert process.returncode == 0, process.stderr.decode()
    return process.stdout


@dataclass
class Eg:
    features: np.ndarray
    first_time: int
    ivector: np.ndarray | None
    numerator: Acceptor
    unconstrained: bool
    weight: float
    deriv_weights: np.ndarray
    num_pdfs: int

    def text(self):
        times = range(self.first_time, self.first_time + len(self.features))
        inputs = [_input("input", times, self.features)]
        if self.ivector is not None:
            inputs.append(_input("ivector", [0], [self.ivector]))
        frames, fst = len(self.deriv_weights), f"\n{fst_text(self.numerator)}\n"
        return (
            f"<Nnet3ChainEg> <NumInputs> {len(inputs)} {''.join(inputs)}<NumOutputs> 1 "
            f"<NnetChainSup> output {_indexes(range(0, 3 * frames, 3))}"
            f"<Supervision> <Weight> {self.weight} <NumSequences> 1 <FramesPerSeq> {frames} "
            f"<LabelDim> {self.num_pdfs} <End2End> "
            f"{f'T <Fsts> {fst}</Fsts>' if self.unconstrained else f'F {fst}'} </Supervision> "
            f"<DW2> [ {_numbers(self.deriv_weights)} ]\n</NnetChainSup> </Nnet3ChainEg> \n"
        )


def random_egs(
    widths, left=4, right=3, ivector_dim=0, unconstrained=False, weight=1.0, num_pdfs=NUM_PDFS
):
    rng = np.random.default_rng(0)
    return [
        Eg(
            rng.normal(size=(left + 3 * frames + right, 5)).astype(np.float32),
            -left,
            rng.normal(size=ivector_dim).astype(np.float32) if ivector_dim else None,
            _looping(rng, num_pdfs) if unconstrained else constrained(rng, frames, num_pdfs),
            unconstrained,
            weight,
            rng.choice([0, 0.5, 1], frames).astype(np.float32),
            num_pdfs,
        )
        for frames in widths
    ]


def write_egs(path, egs, merge=None, compress=False):
    """Also writes a script file beside the archive, unless merging."""
    text = "".join(f"eg{number} {eg.text()}" for number, eg in enumerate(egs)).encode()
    if merge:
        options = [f"--minibatch-size=1:{merge}", f"--compress={str(compress).lower()}"]
        kaldi("nnet3-chain-merge-egs", *options, "ark:-", f"ark:{path}", stdin=text)
    else:
        destination = f"ark,scp:{path},{path.with_suffix('.scp')}"
        kaldi("nnet3-chain-copy-egs", "ark:-", destination, stdin=text)
    return path


def _looping(rng, num_pdfs):
    """Kaldi's unconstrained numerators start in state 0 and never return to it."""
    ring = cyclic(rng, 4, num_pdfs, 3)
    opening = (0, ring.start + 1, 1, 0.5)
    columns = (ring.sources + 1, ring.targets + 1, ring.labels, ring.costs)
    arcs = (np.insert(column, 0, value) for column, value in zip(columns, opening, strict=True))
    return Acceptor(0, np.insert(ring.final_costs, 0, np.inf), *arcs)


def _input(name, times, rows):
    matrix = "\n".join(map(_numbers, rows))
    return f"<NnetIo> {name} {_indexes(times)} [\n{matrix} ]\n</NnetIo> "


def _indexes(times):
    return f"<I1V> {len(times)} " + "".join(f"<I1> 0 {time} 0 " for time in times)


def _numbers(values):
    return " ".join(map(str, values))
