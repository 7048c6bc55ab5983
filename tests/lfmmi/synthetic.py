"""Small random graphs, and a way to run the loss on them."""

from dataclasses import dataclass

import numpy as np
import torch

from chainlab import ChainLoss, DenominatorGraph
from chainlab.kaldi.fst import NO_STATE, Acceptor
from chainlab.lfmmi.supervision import Supervision


def acceptor(arcs, final_costs, start=0):
    """From (source, target, pdf, cost) tuples, and a list with each state's final cost."""
    sources, targets, pdfs, costs = np.array(sorted(arcs)).reshape(-1, 4).T
    integers = (column.astype(np.int32) for column in (sources, targets, pdfs + 1))
    return Acceptor(start, np.array(final_costs, np.float32), *integers, costs.astype(np.float32))


EMPTY = acceptor([], [], start=NO_STATE)


def fst_text(fst):
    """OpenFst's text format, where the first line's source is the start."""
    arcs = zip(fst.sources, fst.targets, fst.labels, fst.costs, strict=True)
    lines = [
        f"{source} {target} {label} {label} {cost}\n"
        for source, target, label, cost in sorted(arcs, key=lambda arc: arc[0] != fst.start)
    ]
    finals = [f"{state} {cost}\n" for state, cost in enumerate(fst.final_costs) if cost < np.inf]
    return "".join(lines + finals)


def cyclic(rng, states, num_pdfs, extra_arcs):
    """A ring with self-loops and random short cuts, which has paths of every length."""
    ends = [(state, (state + step) % states) for state in range(states) for step in (0, 1)]
    ends += [tuple(rng.integers(states, size=2)) for _ in range(extra_arcs)]
    arcs = [(*pair, rng.integers(num_pdfs), rng.uniform(0.2, 3)) for pair in ends]
    start = int(rng.integers(states))
    is_final = (rng.random(states) < 0.5) | (np.arange(states) == start)
    return acceptor(arcs, np.where(is_final, rng.uniform(0, 2, states), np.inf), start)


def constrained(rng, frames, num_pdfs):
    """A lattice with up to three states at each time, all of them on some path."""
    bounds = np.cumsum([0, 1, *rng.integers(1, 4, frames)])
    arcs = [
        (source, target, rng.integers(num_pdfs), rng.uniform(0, 2))
        for t in range(frames)
        for source in range(bounds[t], bounds[t + 1])
        for target in range(bounds[t + 1], bounds[t + 2])
    ]
    is_final = np.arange(bounds[-1]) >= bounds[-2]
    return acceptor(arcs, np.where(is_final, rng.uniform(0, 2, bounds[-1]), np.inf))


@dataclass
class Problem:
    graph: DenominatorGraph
    numerators: list[Acceptor]
    weights: np.ndarray
    deriv_weights: np.ndarray
    output: torch.Tensor
    xent_output: torch.Tensor

    @property
    def supervision(self):
        return Supervision.pack(
            self.numerators, self.graph.num_pdfs, self.weights, self.deriv_weights
        )

    def only(self, sequences):
        return Problem(
            self.graph,
            [self.numerators[sequence] for sequence in sequences],
            self.weights[sequences],
            self.deriv_weights[sequences],
            self.output[sequences],
            self.xent_output[sequences],
        )

    def solve(self, backend, **options):
        """The result's fields and both gradients, by name."""
        device = "cuda" if backend == "triton" and torch.cuda.is_available() else "cpu"
        output = self.output.detach().requires_grad_()
        xent_output = self.xent_output.detach().requires_grad_()
        criterion = ChainLoss(self.graph, backend=backend, **options)
        if backend == "triton":  # Its first minibatch is answered by the reference.
            primer = random_problem(0, 1, 1, self.graph.num_pdfs)
            criterion(primer.output.to(device), primer.supervision)
        result = criterion(output.to(device), self.supervision, xent_output.to(device))
        gradient, xent_gradient = torch.autograd.grad(result.loss, (output, xent_output))
        terms = {name: value.detach().cpu() for name, value in vars(result).items()}
        return {**terms, "gradient": gradient, "xent_gradient": xent_gradient}


def random_problem(seed, sequences=3, frames=4, num_pdfs=7, states=5, weighted=True):
    """Constrained and unconstrained numerators alternate."""
    rng = np.random.default_rng(seed)
    graph = DenominatorGraph(cyclic(rng, states, num_pdfs, 3 * states), num_pdfs)
    numerators = [
        constrained(rng, frames, num_pdfs) if sequence % 2 else cyclic(rng, 4, num_pdfs, 3)
        for sequence in range(sequences)
    ]
    weights = rng.choice([0.5, 1, 2] if weighted else [1.0], sequences)
    deriv_weights = rng.choice([0, 0.25, 1] if weighted else [1.0], (sequences, frames))
    outputs = torch.tensor(rng.normal(0, 2, (2, sequences, frames, num_pdfs)), dtype=torch.float32)
    return Problem(graph, numerators, weights, deriv_weights, *outputs)


def assert_same(actual, expected, tolerance=1e-4):
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance, check_dtype=False)
