"""Runs the Numba kernels: divides a minibatch among threads, and gives each its memory.

No result depends on that division, so any number of threads gives the same bits.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chainlab.lfmmi.backend import ForwardBackward, dense, sequences_within_budget
from chainlab.lfmmi.cpu import denominator, numerator
from chainlab.lfmmi.cpu.lanes import LANES
from chainlab.lfmmi.cpu.team import share_out
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.layout import lay_out, round_up
from chainlab.lfmmi.supervision import Supervision


class NumbaBackend(ForwardBackward):
    def __init__(self, graph: DenominatorGraph, leak: float) -> None:
        super().__init__(graph, leak)
        self._layout = lay_out(graph, denominator.BAND)

    def numerator(self, emissions: Tensor, supervision: Supervision) -> tuple[Tensor, Tensor]:
        sequences, frames, _ = emissions.shape
        graphs = numerator.Graphs(*(field.cpu().numpy() for field in supervision.graphs))
        scores = emissions.to("cpu", torch.float32).contiguous().numpy()
        posteriors = np.zeros_like(scores)
        log_probabilities = np.empty(sequences)

        def run(share: Iterator[int]) -> None:
            work = numerator.Workspace(
                alphas=np.empty((frames + 1, supervision.max_states)),
                sums=np.empty((2, supervision.max_states)),
                spans=np.empty((frames + 1, 2), np.int64),
            )
            for sequence in share:
                log_probabilities[sequence] = numerator.forward_backward(
                    graphs, sequence, scores[sequence], posteriors[sequence], work
                )

        # A sequence takes so little time that more threads would only queue for the GIL.
        share_out(range(sequences), run, limit=2)
        return (
            torch.from_numpy(log_probabilities).to(emissions.device),
            torch.from_numpy(posteriors).to(emissions),
        )

    def denominator(self, output: Tensor, scales: Tensor | None) -> tuple[Tensor, Tensor | None]:
        sequences, frames, num_pdfs = output.shape
        host = dense(output.detach().to("cpu", torch.float32))
        flat = host.as_strided([host.numel()], [1]).numpy()
        sequence_stride, frame_stride, _ = host.stride()
        # NumPy asks for huge pages, which makes touching this memory far cheaper than torch's.
        gradient = _aligned((0 if scales is None else flat.size,))
        row_scales = np.zeros((sequences, frames), np.float32)
        if scales is not None:
            row_scales[:] = scales.cpu().numpy()
        log_probabilities = np.zeros(sequences)
        shapes = self._workspace_shapes(1 if scales is None else frames)

        def run(share: Iterator[int]) -> None:
            work = denominator.Workspace(*map(_aligned, shapes))
            for first in share:
                work.staging.fill(0)
                block = denominator.Block(
                    flat[first * sequence_stride :],
                    gradient[first * sequence_stride :],
                    sequence_stride,
                    frame_stride,
                    frames,
                    num_pdfs,
                    row_scales[first : first + LANES],
                    log_probabilities[first : first + LANES],
                )
                denominator.forward_backward(self._layout, self.leak, block, work)

        bytes_per_sequence = 4 * sum(map(math.prod, shapes)) // LANES
        affordable = max(1, sequences_within_budget(bytes_per_sequence) // LANES)
        share_out(range(0, sequences, LANES), run, limit=affordable)
        result = torch.from_numpy(log_probabilities).to(output.device)
        if scales is None:
            return result, None
        return result, torch.from_numpy(gradient).as_strided(host.shape, host.stride()).to(output)

    def _workspace_shapes(self, frames: int) -> list[tuple[int, ...]]:
        pdfs = round_up(self.graph.num_pdfs, LANES)
        groups, states = len(self._layout.group_pdfs), len(self._layout.initial)
        return [
            (frames, pdfs, LANES),
            (frames, groups, LANES),
            (frames, LANES),
            (states, LANES),
            (groups, LANES),
            (pdfs, LANES),
            (LANES, pdfs),
        ]


def _aligned(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """An uninitialised array that starts on a cache line, so that no row straddles two."""
    size = math.prod(shape)
    memory = np.empty(size + LANES, np.float32)
    skip = -(memory.ctypes.data // memory.itemsize) % LANES
    return memory[skip : skip + size].reshape(shape)
