"""Runs the Numba kernels: divides a minibatch among threads, and gives each its memory.

No result depends on that division, so any number of threads gives the same bits.
"""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from chainlab.lfmmi.backend import Backend, Evaluation, dense, sequences_within_budget
from chainlab.lfmmi.cpu import denominator, numerator
from chainlab.lfmmi.cpu.block import Block, Floats, aligned, aligned_rows, divide_into_blocks
from chainlab.lfmmi.cpu.cross_entropy import cross_entropy
from chainlab.lfmmi.cpu.lanes import LANES
from chainlab.lfmmi.cpu.layout import lay_out
from chainlab.lfmmi.cpu.threads import run_in_threads
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.supervision import Supervision


class NumbaBackend(Backend):
    def __init__(self, graph: DenominatorGraph, leak: float) -> None:
        super().__init__(graph, leak)
        self._layout = lay_out(graph)

    def evaluate(self, output: Tensor, supervision: Supervision, need_gradient: bool) -> Evaluation:
        sequences, frames, _ = output.shape
        columns, states = supervision.pdfs.shape[1], supervision.max_states
        graphs = numerator.Graphs(*(field.cpu().numpy() for field in supervision.graphs))
        weights = supervision.weights.cpu().numpy()
        row_scales = weights[:, None] * supervision.deriv_weights.cpu().numpy()
        posteriors = np.zeros((sequences, frames, columns), np.float32)
        minibatch = Minibatch(output, supervision, posteriors, need_gradient)
        log_numerators, log_denominators = np.empty((2, sequences))
        shapes = self._workspace_shapes(frames, need_gradient)

        def run(share: Iterator[slice]) -> None:
            numerator_work = numerator.Workspace(
                emissions=np.empty((frames, columns), np.float32),
                alphas=np.empty((frames + 1, states)),
                sums=np.empty((2, states)),
                spans=np.empty((frames + 1, 2), np.int64),
            )
            for width, parts in groupby(share, lambda part: part.stop - part.start):
                work = denominator.Workspace(*(aligned_rows(width, *shape) for shape in shapes))
                scales = np.zeros(frames, work.totals.dtype)
                for part in parts:
                    block, own = minibatch.block(part), log_numerators[part]
                    numerator.forward_backward(graphs, part.start, block, own, numerator_work)
                    scales["lanes"][:, : len(own)] = row_scales[part].T * (own > -np.inf)
                    denominator.forward_backward(
                        self._layout, self.leak, block, scales, log_denominators[part], work
                    )
                del work  # before the narrow blocks take theirs

        bytes_per_sequence = 4 * sum(map(math.prod, shapes))
        affordable = max(1, sequences_within_budget(bytes_per_sequence) // LANES)
        threads = min(torch.get_num_threads(), affordable)
        run_in_threads(divide_into_blocks(sequences, threads), run, limit=threads)
        kept = log_numerators != -np.inf
        with np.errstate(invalid="ignore"):
            objf = (weights * (log_numerators - log_denominators))[kept].sum()
        return Evaluation(
            torch.tensor(objf).to(output),
            torch.from_numpy(kept).to(output.device),
            torch.from_numpy(posteriors).to(output),
            minibatch.gradient(),
        )

    def cross_entropy(
        self, logits: Tensor, supervision: Supervision, targets: Tensor, scales: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        minibatch = Minibatch(logits, supervision, _floats(targets), scales is not None)
        row_scales = _floats(supervision.deriv_weights if scales is None else scales)
        objfs = np.zeros(len(logits))

        def run(share: Iterator[slice]) -> None:
            work = aligned(logits.shape[2] + 3 * LANES)
            for part in share:
                cross_entropy(minibatch.block(part), row_scales[part], objfs[part], work)

        blocks = divide_into_blocks(len(logits), torch.get_num_threads())
        run_in_threads(blocks, run, limit=len(logits))
        return torch.from_numpy(objfs).sum().to(logits), minibatch.gradient()

    def _workspace_shapes(self, frames: int, need_gradient: bool) -> list[tuple[int, ...]]:
        """Of the fields of `denominator.Workspace`."""
        states, pdfs = len(self._layout.states), max(self.graph.num_pdfs, LANES)
        rows = (frames + 1, states, states, pdfs, pdfs)
        return [(frames + 1 if need_gradient else 2, states), *((n,) for n in rows)]


class Minibatch:
    """An output and room for its gradient, both in the output's own layout, as blocks."""

    def __init__(
        self, output: Tensor, supervision: Supervision, posteriors: Floats, need_gradient: bool
    ) -> None:
        self._like = output
        host = output.detach().to("cpu", torch.float32)
        if host.shape[2] < LANES:
            host = torch.nn.functional.pad(host, (0, LANES - host.shape[2]), value=-math.inf)
        self._host = dense(host)
        self._output = self._host.as_strided([host.numel()], [1]).numpy()
        self._gradient = aligned(host.numel() if need_gradient else 0)
        self._pdfs = supervision.pdfs.cpu().numpy()
        self._posteriors = posteriors

    def block(self, part: slice) -> Block:
        sequences, frames, num_pdfs = self._host.shape
        sequence_stride, frame_stride, _ = self._host.stride()
        starts = np.minimum(np.arange(part.start, part.stop), sequences - 1) * sequence_stride
        return Block(
            *(self._output, self._gradient, starts, frame_stride, frames, num_pdfs),
            *(self._pdfs[part], self._posteriors[part]),
        )

    def gradient(self) -> Tensor | None:
        if not self._gradient.size:
            return None
        gradient = torch.from_numpy(self._gradient)
        return gradient.as_strided(self._like.shape, self._host.stride()).to(self._like)


def _floats(tensor: Tensor) -> Floats:
    return tensor.to("cpu", torch.float32).contiguous().numpy()
