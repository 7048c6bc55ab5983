"""Launches the Triton kernels. Nothing here reads a value back from the device."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chainlab.lfmmi.backend import ForwardBackward, dense, sequences_within_budget
from chainlab.lfmmi.gpu import denominator, numerator
from chainlab.lfmmi.gpu.layout import lay_out
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.supervision import Supervision

# One thread for each row of a band. Pipelining would move loads across the kernels' barriers.
LAUNCH_OPTIONS = {"num_warps": 8, "num_stages": 1}


class _DeviceGraph(NamedTuple):
    """The leading arguments of each denominator kernel."""

    forward: list[Tensor]
    backward: list[Tensor]


class TritonBackend(ForwardBackward):
    def __init__(self, graph: DenominatorGraph, leak: float) -> None:
        super().__init__(graph, leak)
        self._layout = lay_out(graph, denominator.BAND.value)
        self._on_device: dict[torch.device, _DeviceGraph] = {}

    def numerator(self, emissions: Tensor, supervision: Supervision) -> tuple[Tensor, Tensor]:
        sequences, frames, width = emissions.shape
        num_states = len(supervision.final_scores)
        scores = emissions.float().contiguous()
        posteriors = torch.zeros_like(scores)
        peaks, sums, occupancies = scores.new_zeros(3, frames + 1, num_states, dtype=torch.float64)
        log_probabilities = scores.new_empty(sequences, dtype=torch.float64)
        with torch.cuda.device_of(scores):
            numerator.forward_backward[(sequences,)](
                *supervision.graphs,
                *(scores, posteriors, peaks.fill_(-math.inf), sums, occupancies, log_probabilities),
                *(frames, width, num_states),
                **LAUNCH_OPTIONS,
            )
        return log_probabilities, posteriors.to(emissions.dtype)

    def denominator(self, output: Tensor, scales: Tensor | None) -> tuple[Tensor, Tensor | None]:
        sequences, frames, _ = output.shape
        graph = self._graph_on(output.device)
        states, groups = len(self._layout.initial), len(self._layout.group_pdfs)
        size = min(sequences, sequences_within_budget(4 * ((frames + 1) * groups + 2 * states)))
        logits = dense(output.float())
        alpha, arriving = logits.new_empty(size, states), logits.new_empty(size, states)
        inflows, outflows = logits.new_empty(size, frames, groups), logits.new_empty(size, groups)
        totals = logits.new_empty(sequences, frames)
        gradient = None
        if scales is not None:
            scales = scales.float().contiguous()
            gradient = logits.new_empty_strided(logits.shape, logits.stride()).zero_()
        numbers = (*logits.stride()[:2], frames, states, groups, self.leak)

        with torch.cuda.device_of(logits):
            for first in range(0, sequences, size):
                grid = (min(size, sequences - first),)
                denominator.forward[grid](
                    *graph.forward,
                    *(logits[first:], alpha, arriving, inflows, totals[first:]),
                    *numbers,
                    **LAUNCH_OPTIONS,
                )
                if scales is not None and gradient is not None:
                    denominator.backward[grid](
                        *graph.backward,
                        *(logits[first:], alpha, outflows, inflows, totals[first:]),
                        *(scales[first:], gradient[first:]),
                        *numbers,
                        **LAUNCH_OPTIONS,
                    )
        log_probabilities = totals.double().log().sum(1) + math.log1p(self.leak)
        return log_probabilities, None if gradient is None else gradient.to(output.dtype)

    def _graph_on(self, device: torch.device) -> _DeviceGraph:
        def upload(*arrays: NDArray[Any]) -> list[Tensor]:
            signed = (a.view(np.int32) if a.dtype == np.uint32 else a for a in arrays)
            return [torch.tensor(array, device=device) for array in signed]

        if device not in self._on_device:
            layout = self._layout
            common = upload(layout.group_targets, layout.group_pdfs, layout.initial)
            self._on_device[device] = _DeviceGraph(
                upload(*layout.into_groups) + common, upload(*layout.out_of_states) + common
            )
        return self._on_device[device]
