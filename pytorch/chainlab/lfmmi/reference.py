"""The `torch` back end: the recursions of docs/loss.md as they are written, on any device."""

import torch
from torch import Tensor

from chainlab.lfmmi.backend import (
    OCCUPANCY_TOLERANCE,
    OUTPUT_LIMIT,
    ForwardBackward,
    sequences_within_budget,
)
from chainlab.lfmmi.supervision import Supervision


class TorchBackend(ForwardBackward):
    def denominator(self, output: Tensor, scales: Tensor | None) -> tuple[Tensor, Tensor | None]:
        sequences, frames, num_pdfs = output.shape
        values = frames * (self.graph.num_states + 2 * num_pdfs) + 3 * self.graph.fst.num_arcs
        size = sequences_within_budget(values * output.element_size())
        gradient = None if scales is None else torch.empty_like(output)
        log_probabilities = output.new_empty(sequences)
        for part in (slice(first, first + size) for first in range(0, sequences, size)):
            log_probabilities[part], occupancies = self._run(output[part], scales is not None)
            if gradient is not None and scales is not None:
                gradient[part] = occupancies.mul_(scales[part, :, None])
        return log_probabilities, gradient

    def _run(self, output: Tensor, backward: bool) -> tuple[Tensor, Tensor]:
        """Log-probabilities, and occupancies shaped as `output`: zeros without a backward pass."""
        graph = self.graph
        sources, targets, pdfs = (
            torch.tensor(indexes.astype("int64"), device=output.device)
            for indexes in (graph.fst.sources, graph.fst.targets, graph.pdfs)
        )
        probabilities, initial = (
            torch.tensor(values[:, None], dtype=output.dtype, device=output.device)
            for values in (graph.probabilities, graph.initial)
        )
        sequences, frames, _ = output.shape
        # From here on, tensors are [states, arcs or pdfs, sequences].
        emissions = output.clamp(-OUTPUT_LIMIT, OUTPUT_LIMIT).exp().permute(1, 2, 0).contiguous()

        alphas, totals = [(1 + self.leak) * initial.repeat(1, sequences)], []
        for t in range(frames):
            flow = alphas[t][sources] * probabilities * emissions[t][pdfs]
            arriving = torch.zeros_like(alphas[t]).index_add_(0, targets, flow)
            totals.append(arriving.sum(0))
            alphas.append(arriving / totals[t] + self.leak * initial)
        final_total = alphas[frames].sum(0)
        log_probability = torch.stack([*totals, final_total]).log().sum(0)
        occupancies = torch.zeros_like(emissions)
        if not backward:
            return log_probability, occupancies.permute(2, 0, 1)

        beta = torch.ones_like(alphas[frames]) / final_total
        for t in reversed(range(frames)):
            beta = (beta + self.leak * (initial * beta).sum(0)) / totals[t]
            onward = probabilities * emissions[t][pdfs] * beta[targets]
            occupancies[t].index_add_(0, pdfs, alphas[t][sources] * onward)
            beta = torch.zeros_like(beta).index_add_(0, sources, onward)
        sums_to_one = (occupancies[0].sum(0) - 1).abs() < OCCUPANCY_TOLERANCE
        return torch.where(sums_to_one, log_probability, torch.nan), occupancies.permute(2, 0, 1)

    def numerator(self, emissions: Tensor, supervision: Supervision) -> tuple[Tensor, Tensor]:
        return numerator_forward_backward(emissions, supervision)


def numerator_forward_backward(
    emissions: Tensor, supervision: Supervision
) -> tuple[Tensor, Tensor]:
    """Run all sequences at once, as one graph with a start state for each."""
    sequences, frames, width = emissions.shape
    num_states = len(supervision.final_scores)
    first_states = supervision.first_states.long()
    state_owners = torch.repeat_interleave(first_states.diff(), output_size=num_states)
    sources = torch.repeat_interleave(
        supervision.first_arcs.long().diff(), output_size=len(supervision.scores)
    )
    arc_owners = state_owners[sources]
    targets = first_states[arc_owners] + supervision.targets
    columns = arc_owners * width + supervision.columns
    # Log-probabilities reach the thousands, where float32 resolves only 1e-4. Apple's GPUs have
    # nothing wider.
    dtype = emissions.dtype if emissions.device.type == "mps" else torch.float64
    by_frame = emissions.transpose(0, 1).reshape(frames, -1).to(dtype)

    states = torch.arange(num_states, device=emissions.device)
    is_start = states == (first_states[:-1] + supervision.starts)[state_owners]
    alphas = [is_start.to(dtype).log()]
    for t in range(frames):
        flow = alphas[t][sources] + supervision.scores + by_frame[t][columns]
        alphas.append(_log_sum_by(targets, flow, num_states))
    beta = supervision.final_scores.to(dtype)
    log_probability = _log_sum_by(state_owners, alphas[frames] + beta, sequences)

    normaliser = log_probability.masked_fill(log_probability == -torch.inf, 0)[arc_owners]
    posteriors = torch.zeros_like(by_frame)
    for t in reversed(range(frames)):
        onward = supervision.scores + by_frame[t][columns] + beta[targets]
        posteriors[t].index_add_(0, columns, (alphas[t][sources] + onward - normaliser).exp())
        beta = _log_sum_by(sources, onward, num_states)
    posteriors = posteriors.view(frames, sequences, width).transpose(0, 1)
    return log_probability, posteriors.to(emissions.dtype)


def _log_sum_by(groups: Tensor, scores: Tensor, num_groups: int) -> Tensor:
    """log Σ exp(scores) within each group; −∞ for an empty one."""
    peaks = scores.new_full((num_groups,), torch.finfo(scores.dtype).min)
    peaks.scatter_reduce_(0, groups, scores, "amax")
    sums = torch.zeros_like(peaks).index_add_(0, groups, (scores - peaks[groups]).exp())
    return peaks + sums.log()
