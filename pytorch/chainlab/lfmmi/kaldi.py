"""The `kaldi` back end: Kaldi's own code, through the optional kaldi_pybind."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from chainlab.errors import ChainlabError
from chainlab.kaldi.fst import Acceptor
from chainlab.lfmmi.backend import FAILED_OBJF_PER_FRAME, Backend, Evaluation
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.reference import numerator_forward_backward
from chainlab.lfmmi.supervision import Supervision

try:
    from kaldi_pybind.fst import StdVectorFst

    from kaldi_pybind import chain
except ImportError as error:
    raise ChainlabError(
        f"the kaldi back end needs kaldi_pybind ({error}); "
        "build it with local/build_kaldi_pybind.sh, or use backend='auto'"
    ) from error


class KaldiBackend(Backend):
    def __init__(self, graph: DenominatorGraph, leak: float) -> None:
        super().__init__(graph, leak)
        self._graph = to_kaldi_graph(graph)

    def evaluate(self, output: Tensor, supervision: Supervision, need_gradient: bool) -> Evaluation:
        pdfs = supervision.pdfs_by_frame
        # Given a numerator with no path, Kaldi would fail the whole minibatch.
        posteriors = output.new_zeros(pdfs.shape)
        kept = numerator_forward_backward(posteriors, supervision)[0].isfinite()
        objf, gradient = output.new_zeros(()), torch.zeros_like(output)
        for weight in supervision.weights[kept].unique():  # Kaldi takes one weight a minibatch.
            members = (kept & (supervision.weights == weight)).nonzero()[:, 0]
            numerators = [supervision.numerator(sequence) for sequence in members.tolist()]
            log_ratio, derivative, occupancies = self._compute(output[members], numerators)
            objf += weight * log_ratio
            gradient[members] = derivative * -weight * supervision.deriv_weights[members, :, None]
            posteriors[members] = occupancies.gather(2, pdfs[members])
        # A row of pdfs ascends until its padding begins, which must not count pdf 0 again.
        posteriors[:, :, 1:] *= (supervision.pdfs.diff() > 0)[:, None, :]
        return Evaluation(objf, kept, posteriors, gradient if need_gradient else None)

    def _compute(self, output: Tensor, numerators: list[Acceptor]) -> tuple[float, Tensor, Tensor]:
        """With a weight of 1: the objective, its derivative and the numerator's posteriors."""
        sequences, frames, num_pdfs = output.shape
        supervision = to_kaldi_supervision(numerators, frames, num_pdfs)
        rows = output.transpose(0, 1).reshape(-1, num_pdfs).to("cpu", torch.float32).numpy()
        results = np.empty((2, *rows.shape), np.float32)
        options = to_kaldi_options(self.leak, torch.get_num_threads())
        objf, _, weight = chain.ComputeChainObjfAndDeriv(
            options, self._graph, supervision, rows, *results
        )
        if objf == FAILED_OBJF_PER_FRAME * weight and not results.any():
            objf = torch.nan
        shaped = torch.from_numpy(results).view(2, frames, sequences, num_pdfs).transpose(1, 2)
        return objf, shaped[0].to(output), shaped[1].to(output)


def to_kaldi_options(leak: float, threads: int) -> Any:
    """Options without regularisers."""
    options = chain.ChainTrainingOptions()
    options.leaky_hmm_coefficient = leak
    options.out_of_range_regularize = 0.0
    options.numerator_threads = threads
    return options


def to_kaldi_graph(graph: DenominatorGraph) -> Any:
    return chain.DenominatorGraph(_to_kaldi(graph.fst), graph.num_pdfs)


def to_kaldi_supervision(numerators: list[Acceptor], frames: int, num_pdfs: int) -> Any:
    fsts = [_to_kaldi(_with_own_start(fst)) for fst in numerators]
    return chain.Supervision(fsts, frames, num_pdfs)


def _to_kaldi(fst: Acceptor) -> Any:
    return StdVectorFst(fst.start, fst.final_costs, fst.sources, fst.targets, fst.labels, fst.costs)


def _with_own_start(fst: Acceptor) -> Acceptor:
    """Kaldi takes a numerator to start in state 0, and never to return there."""
    opening = fst.sources == fst.start
    return Acceptor(
        start=0,
        final_costs=np.insert(fst.final_costs, 0, np.inf),
        sources=np.concatenate((np.zeros_like(fst.sources[opening]), fst.sources + 1)),
        targets=np.concatenate((fst.targets[opening], fst.targets)) + 1,
        labels=np.concatenate((fst.labels[opening], fst.labels)),
        costs=np.concatenate((fst.costs[opening], fst.costs)),
    )
