"""Launches the Triton kernels. Nothing here reads a value back from the device."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chainlab.lfmmi.backend import (
    OCCUPANCY_TOLERANCE,
    ForwardBackward,
    dense,
    sequences_within_budget,
)
from chainlab.lfmmi.gpu import denominator, numerator, teams
from chainlab.lfmmi.gpu.layout import lay_out
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.supervision import Supervision

_LANES, _BAND = denominator.LANES.value, denominator.BAND.value
# Pipelining would move loads across the kernels' barriers.
_OPTIONS = {"num_warps": 8, "num_stages": 1}
# The driver starts all blocks together or refuses, so no team can wait for a member in vain.
_TEAM_OPTIONS = _OPTIONS | {"num_warps": 16, "launch_cooperative_grid": True, "maxnreg": 64}
_BLOCKS_PER_MULTIPROCESSOR = 2  # as many as its 65,536 registers then hold


class _DeviceGraph(NamedTuple):
    forward: list[Tensor]
    """The leading arguments of that kernel."""
    backward: list[Tensor]
    initial: Tensor


class TritonBackend(ForwardBackward):
    def __init__(self, graph: DenominatorGraph, leak: float) -> None:
        super().__init__(graph, leak)
        self._layout = lay_out(graph, _BAND)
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
                **_OPTIONS,
            )
        return log_probabilities, posteriors.to(emissions.dtype)

    def denominator(self, output: Tensor, scales: Tensor | None) -> tuple[Tensor, Tensor | None]:
        _, frames, pdfs = output.shape
        rows = len(self._layout.initial) + len(self._layout.group_pdfs) + 2 * pdfs
        within_budget = max(1, sequences_within_budget(4 * frames * rows) // _LANES)
        size = _LANES * min(within_budget, _resident_blocks(output.device))
        logits = dense(output.float())
        gradient = None if scales is None else torch.empty_like(logits)
        parts = []
        with torch.cuda.device_of(logits):
            for first in range(0, len(logits), size):
                part = slice(first, first + size)
                emissions = teams.emissions_by_team(logits[part])
                log_probabilities, occupancies = self._run(emissions, gradient is not None)
                parts.append(log_probabilities)
                if scales is not None and gradient is not None:
                    teams.scale_by_sequence(occupancies, scales[part], gradient[part])
        log_probabilities = torch.cat(parts)[: len(logits)]
        return log_probabilities, None if gradient is None else gradient.to(output.dtype)

    def _run(self, emissions: Tensor, backward: bool) -> tuple[Tensor, Any]:
        """Each lane's log-probability, and occupancies that are shaped as `emissions`."""
        num_teams, frames, pdfs, _ = emissions.shape
        graph = self._graph_on(emissions.device)
        states, groups = len(self._layout.initial), len(self._layout.group_pdfs)
        grid = (num_teams, min(_resident_blocks(emissions.device) // num_teams, groups // _BAND))
        numbers = (frames, states, groups, pdfs, self.leak)
        arrivals = emissions.new_zeros(2, num_teams, dtype=torch.int32)
        inflows = emissions.new_empty(num_teams, frames, groups, _LANES)
        arriving = emissions.new_zeros(num_teams, frames + 1, states, _LANES)
        totals = emissions.new_zeros(num_teams, frames + 1, _LANES)
        arriving[:, 0] = graph.initial[:, None]
        totals[:, 0].fill_(1)
        denominator.forward[grid](
            *(*graph.forward, emissions, inflows, totals, arriving, arrivals[0], *numbers),
            **_TEAM_OPTIONS,
        )
        log_probabilities = totals.double().log().sum(1) + math.log1p(self.leak)
        if not backward:
            return log_probabilities.flatten(), None

        beta = emissions.new_full((num_teams, states, _LANES), 1 / (1 + self.leak))
        returning, occupancies = torch.zeros_like(totals), torch.zeros_like(emissions)
        returning[:, -1].fill_(1 / (1 + self.leak))
        denominator.backward[grid](
            *(*graph.backward, emissions, inflows, totals, beta, returning, occupancies),
            *(arrivals[1], *numbers),
            **_TEAM_OPTIONS,
        )
        sums_to_one = (occupancies[:, 0].sum(1) - 1).abs() < OCCUPANCY_TOLERANCE
        return log_probabilities.masked_fill_(~sums_to_one, math.nan).flatten(), occupancies

    def _graph_on(self, device: torch.device) -> _DeviceGraph:
        def upload(*arrays: NDArray[Any]) -> list[Tensor]:
            signed = (a.view(np.int32) if a.dtype == np.uint32 else a for a in arrays)
            return [torch.tensor(array, device=device) for array in signed]

        if device not in self._on_device:
            layout = self._layout
            common = upload(layout.group_targets, layout.group_pdfs, layout.group_initial)
            self._on_device[device] = _DeviceGraph(
                upload(*layout.into_groups) + common,
                upload(*layout.out_of_states) + common,
                *upload(layout.initial),
            )
        return self._on_device[device]


def _resident_blocks(device: torch.device) -> int:
    """How many can run at once. Triton's interpreter runs one after another."""
    if device.type != "cuda":
        return 1
    multiprocessors: int = torch.cuda.get_device_properties(device).multi_processor_count
    return _BLOCKS_PER_MULTIPROCESSOR * multiprocessors
