"""Every back end against the definition, written here with no rescaling and no backward pass."""

import numpy as np
import pytest
import torch

from chainlab import ChainLoss
from lfmmi.synthetic import EMPTY, acceptor, assert_same, constrained, random_problem


def log_probability(fst, output, initial, final, leak=0.0):
    sources, targets, pdfs = (
        torch.tensor(a).long() for a in (fst.sources, fst.targets, fst.labels - 1)
    )
    alpha = initial + leak * initial * initial.sum()
    for frame in output:
        flow = alpha[sources] * (frame[pdfs] - torch.tensor(fst.costs)).exp()
        alpha = torch.zeros_like(alpha).index_add(0, targets, flow)
        alpha = alpha + leak * initial * alpha.sum()
    return (alpha * final).sum().log()


def by_definition(problem, leak=0.1, xent=0.1, l2=0.0, out_of_range=0.01):
    output = problem.output.double().requires_grad_()
    xent_output = problem.xent_output.double().requires_grad_()
    clamped = output + (output.clamp(-30, 30) - output).detach()
    weights, graph = torch.tensor(problem.weights), problem.graph
    numerator = denominator = 0
    for n, fst in enumerate(problem.numerators):
        start = torch.eye(fst.num_states).double()[fst.start]
        final = (-torch.tensor(fst.final_costs).double()).exp()
        numerator += weights[n] * log_probability(fst, output[n], start, final)
        initial = torch.tensor(graph.initial)
        denominator += weights[n] * log_probability(graph.fst, clamped[n], initial, 1, leak)

    (targets,) = torch.autograd.grad(numerator, output, retain_graph=True)
    terms = {
        "objf": numerator - denominator,
        "xent_objf": (targets * xent_output.log_softmax(2)).sum(),
        "l2_term": -0.5 * l2 * (weights * output.square().sum((1, 2))).sum(),
    }
    loss = -(terms["objf"] + terms["l2_term"] + xent * terms["xent_objf"])
    gradient, xent_gradient = torch.autograd.grad(loss, (output, xent_output))
    rows = torch.tensor(problem.deriv_weights)[:, :, None]
    return {
        **terms,
        "loss": loss,
        "weight": weights.sum() * output.shape[1],
        "skipped": torch.tensor(0),
        "gradient": rows * (gradient + out_of_range * (output - clamped)),
        "xent_gradient": rows * xent_gradient,
    }


@pytest.mark.parametrize("leak", [0, 1e-5, 0.1])
def test_value_and_gradients_follow_the_definition(backend, leak):
    problem = random_problem(1)
    options = {"leaky_hmm_coefficient": leak, "xent_regularize": 0.2, "l2_regularize": 0.03}
    assert_same(problem.solve(backend, **options), by_definition(problem, leak, 0.2, 0.03))


def test_outputs_of_forty_are_clamped_in_the_denominator_only(backend):
    problem = random_problem(2)
    problem.output = 40 * problem.output.sign() + problem.output / 4
    assert_same(problem.solve(backend), by_definition(problem))


def test_reference_passes_gradcheck():
    problem = random_problem(4)
    problem.deriv_weights[:] = 1
    criterion = ChainLoss(problem.graph, l2_regularize=0.05, backend="torch")
    supervision = problem.supervision
    output = problem.output.double().requires_grad_()
    xent_output = problem.xent_output.double().requires_grad_()
    # Apart, because the cross-entropy's targets depend on `output` but are held constant.
    assert torch.autograd.gradcheck(lambda y: criterion(y, supervision).loss, output)
    assert torch.autograd.gradcheck(
        lambda z: criterion(output.detach(), supervision, z).loss, xent_output
    )


def test_a_numerator_without_a_path_skips_only_its_sequence(backend):
    problem = random_problem(5, sequences=6)
    problem.output[1, 0, 0] = 35
    rng = np.random.default_rng(0)
    problem.numerators[1] = EMPTY
    problem.numerators[2] = constrained(rng, 3, 7)  # too short
    problem.numerators[3] = constrained(rng, 5, 7)  # too long
    problem.numerators[5] = acceptor([], [0.0])
    actual = problem.solve(backend, l2_regularize=0.1)
    expected = by_definition(problem.only([0, 4]), l2=0.1) | {"skipped": torch.tensor(4)}
    for name in ("gradient", "xent_gradient"):
        assert not actual[name][[1, 2, 3, 5]].any()
        actual[name] = actual[name][[0, 4]]
    assert_same(actual, expected)


def test_a_minibatch_of_empty_numerators_has_no_weight(backend):
    problem = random_problem(6, sequences=2)
    problem.numerators = [EMPTY, EMPTY]
    result = problem.solve(backend)
    assert result.pop("skipped") == 2
    assert not any(value.any() for value in result.values())


@pytest.mark.filterwarnings("ignore:.*encountered in:RuntimeWarning")  # Triton's interpreter
@pytest.mark.parametrize(
    ("head", "poison"),
    [("output", np.nan), ("output", np.inf), ("output", -np.inf), ("xent_output", np.nan)],
)
def test_a_non_finite_output_fails_the_minibatch(backend, head, poison):
    problem = random_problem(7, sequences=2, frames=2)
    getattr(problem, head)[1, 1, problem.numerators[1].labels[-1] - 1] = poison
    assert_failed(problem, problem.solve(backend, l2_regularize=0.1))


@pytest.mark.parametrize("head", ["output", "xent_output"])
def test_a_nan_that_no_arc_reads_still_fails_the_minibatch(head):
    problem = random_problem(8, num_pdfs=500)
    used = {*problem.graph.pdfs, *problem.supervision.pdfs.flatten().tolist()}
    getattr(problem, head)[0, 0, min(set(range(500)) - used)] = np.nan
    assert_failed(problem, problem.solve("numba"))


@pytest.mark.filterwarnings("ignore:.*encountered in:RuntimeWarning")
@pytest.mark.parametrize("backend", ["torch", "numba", "triton"], indirect=True)
def test_an_overflow_in_the_backward_pass_fails_the_minibatch(backend):
    # State 1 cannot be reached, but with no leak its β grows by a factor of e⁶⁰ a frame.
    problem = random_problem(9, sequences=1, num_pdfs=2)
    problem.graph = type(problem.graph)(acceptor([(0, 0, 0, 0), (1, 1, 1, 0)], [0, 0]), 2)
    problem.output[:] = torch.tensor([-30.0, 30.0])
    assert_failed(problem, problem.solve(backend, leaky_hmm_coefficient=0))


def assert_failed(problem, result):
    weight = problem.weights.sum() * problem.output.shape[1]
    assert result.pop("weight") == weight
    assert result.pop("objf") == -10 * weight
    assert result.pop("loss") == 10 * weight
    assert result.pop("skipped") == len(problem.numerators)
    assert not any(value.any() for value in result.values())
