"""ChainLoss as a part of PyTorch: autograd, layouts, types and bad arguments."""

import copy
import subprocess
import sys

import numpy as np
import pytest
import torch

import chainlab
from chainlab import ChainLoss, DenominatorGraph
from chainlab.errors import InputError
from lfmmi.synthetic import EMPTY, acceptor, assert_same, random_problem


def test_two_forward_passes_before_one_scaled_backward_pass():
    first = random_problem(0)
    second = first.only([2, 1, 0])
    second.output = -second.output
    criterion = ChainLoss(first.graph)
    losses, leaves = [], []
    for problem in (first, second):
        leaves.append([y.clone().requires_grad_() for y in (problem.output, problem.xent_output)])
        losses.append(criterion(leaves[-1][0], problem.supervision, leaves[-1][1]).loss)
    (1024 * losses[0] - 0.5 * losses[1]).backward()
    for problem, (output, xent), scale in zip((first, second), leaves, (1024, -0.5), strict=True):
        alone = problem.solve("numba")
        assert torch.equal(output.grad, scale * alone["gradient"])
        assert torch.equal(xent.grad, scale * alone["xent_gradient"])


def test_a_retained_graph_gives_the_same_gradient_again():
    problem = random_problem(1)
    output = problem.output.clone().requires_grad_()
    loss = ChainLoss(problem.graph)(output, problem.supervision).loss
    loss.backward(retain_graph=True)
    once = output.grad.clone()
    output.grad.zero_()
    loss.backward(retain_graph=True)
    loss.backward()
    assert once.any()
    assert torch.equal(output.grad, 2 * once)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("backend", ["torch", "numba"])
def test_evaluation_without_gradients_gives_the_same_values(backend, mode):
    problem = random_problem(2)
    criterion = ChainLoss(problem.graph, backend=backend)
    output = problem.output.clone().requires_grad_()
    with mode():
        quick = criterion(output, problem.supervision, problem.xent_output)
    full = criterion(output, problem.supervision, problem.xent_output)
    assert [name for name, value in vars(full).items() if value.requires_grad] == ["loss"]
    assert not quick.loss.requires_grad
    assert_same(vars(quick), vars(full), tolerance=0)


LAYOUTS = {
    "time-major": lambda y: y.transpose(0, 1).contiguous().transpose(0, 1),
    "pdf-major": lambda y: y.transpose(1, 2).contiguous().transpose(1, 2),
    "every other frame": lambda y: y.repeat_interleave(2, dim=1)[:, ::2],
    "later in its storage": lambda y: torch.cat([y, y])[len(y) :],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_strides_will_do(backend, layout):
    problem = random_problem(3, sequences=2, frames=3, num_pdfs=19)
    expected = problem.solve("torch")
    problem.output = LAYOUTS[layout](problem.output)
    problem.xent_output = LAYOUTS[layout](problem.xent_output)
    assert_same(problem.solve(backend), expected)


def test_time_major_outputs_get_time_major_gradients():
    problem = random_problem(4, num_pdfs=19)
    problem.output = problem.xent_output = LAYOUTS["time-major"](problem.output)
    result = problem.solve("numba")
    assert result["gradient"].stride() == problem.output.stride()
    assert result["xent_gradient"].stride() == problem.output.stride()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_outputs_are_scored_in_float32(dtype):
    problem = random_problem(5)
    halves = problem.output.to(dtype), problem.xent_output.to(dtype)
    problem.output, problem.xent_output = (half.float() for half in halves)
    expected = problem.solve("auto")
    problem.output, problem.xent_output = halves
    with torch.autocast("cpu", dtype):
        actual = problem.solve("auto")
    assert actual["loss"].dtype == torch.float32
    assert actual["loss"] == expected["loss"]
    assert torch.equal(actual["gradient"], expected["gradient"].to(dtype))


def test_a_used_criterion_can_be_copied(backend):
    problem = random_problem(6, sequences=1, frames=2)
    criterion = ChainLoss(problem.graph, backend=backend)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    arguments = problem.output.to(device), problem.supervision
    objf = criterion(*arguments).objf
    assert_same(copy.deepcopy(criterion)(*arguments).objf, objf)


def test_egs_from_another_tree_are_refused_with_both_numbers():
    problem = random_problem(0, num_pdfs=7)
    criterion = ChainLoss(random_problem(0, num_pdfs=9).graph)
    with pytest.raises(InputError, match=r"9 pdfs, but the egs have 7"):
        criterion(problem.output, problem.supervision)


def test_outputs_of_the_wrong_shape_are_refused():
    problem = random_problem(0)
    criterion = ChainLoss(problem.graph)
    with pytest.raises(ValueError, match=r"^output has shape \[4, 3, 7\].*\[3, 4, 7\]"):
        criterion(problem.output.transpose(0, 1), problem.supervision)
    with pytest.raises(ValueError, match=r"^xent_output has shape \[3, 4, 6\]"):
        criterion(problem.output, problem.supervision, problem.xent_output[:, :, 1:])


@pytest.mark.parametrize(
    "option", [{"backend": "cuda"}, {"l2_regularize": -1}, {"leaky_hmm_coefficient": np.nan}]
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        ChainLoss(random_problem(0).graph, **option)


@pytest.mark.parametrize(
    ("fst", "complaint"),
    [
        (EMPTY, "is empty"),
        (acceptor([(0, 0, -1, 0)], [0]), "epsilon"),
        (acceptor([(0, 0, 8, 0)], [0]), "at least 9 pdfs, but num_pdfs is 8"),
        (acceptor([(0, 1, 0, 0)], [0, 0]), "no endless path"),
    ],
)
def test_unusable_denominators_are_refused(fst, complaint):
    with pytest.raises(InputError, match=f"den.fst: .*{complaint}"):
        DenominatorGraph(fst, 8, "den.fst")


def test_the_package_imports_nothing_heavy_until_asked():
    script = "import sys, chainlab; print(sorted({'numpy', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    assert all(getattr(chainlab, name).__name__ == name for name in chainlab.__all__)
    assert not hasattr(chainlab, "Supervision")
