"""What is particular to the GPU kernels. The `backend` fixture runs them in the other files."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from chainlab import ChainLoss, DenominatorGraph
from chainlab.lfmmi.reference import TorchBackend
from chainlab.lfmmi.self_check import SelfCheckedBackend
from lfmmi.synthetic import assert_same, cyclic, random_problem


@pytest.mark.filterwarnings("error:the triton back end")
def test_graphs_wider_than_a_thread_block(triton):
    problem = random_problem(0, sequences=1, frames=3, num_pdfs=3, states=300)
    problem.numerators = [cyclic(np.random.default_rng(0), 300, 3, 900)]
    assert_same(problem.solve("triton"), problem.solve("torch"))


@pytest.mark.filterwarnings("error:the triton back end")
@pytest.mark.parametrize("sequences", [33, *[130, 9000] * torch.cuda.is_available()])
def test_several_teams_and_groups_that_are_split(triton, sequences):
    problem = random_problem(0, sequences, frames=2, num_pdfs=2)
    problem.graph = DenominatorGraph(cyclic(np.random.default_rng(0), 40, 2, 3000), 2)
    assert_same(problem.solve("triton"), problem.solve("torch"))


def test_the_loss_is_five_launches_that_compile_and_never_wait_for_the_host(triton, tmp_path):
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, Path(__file__).with_name("compile_triton.py"), "80", "90"]
    assert subprocess.check_output(command, env=environment, text=True).splitlines() == [
        f"{kernel} {capability} ELF"
        for kernel in ("forward_backward", "exponentiate", "forward", "backward", "scale")
        for capability in (80, 90)
    ]


class Counted(TorchBackend):
    calls = 0

    def evaluate(self, *arguments, **options):
        self.calls += 1
        return super().evaluate(*arguments, **options)


class WrongGradient(TorchBackend):
    def denominator(self, output, scales):
        return super().denominator(output, 1.1 * scales)


class TwoPercentTooLarge(TorchBackend):
    def evaluate(self, *arguments, **options):
        result = super().evaluate(*arguments, **options)
        return result._replace(gradient=1.02 * result.gradient)


class GradientWithoutLeak(TorchBackend):
    def evaluate(self, *arguments, **options):
        leakless = TorchBackend(self.graph, 0).evaluate(*arguments, **options)
        return super().evaluate(*arguments, **options)._replace(gradient=leakless.gradient)


def test_a_correct_kernel_is_adopted_on_the_first_minibatch_that_can_tell():
    problem = random_problem(1)
    candidate = Counted(problem.graph, 0.1)
    backend = SelfCheckedBackend(problem.graph, 0.1, "triton", lambda *_: candidate)
    pathless = replace(problem.supervision, starts=torch.full_like(problem.supervision.starts, -1))
    backend.evaluate(problem.output, pathless, True)
    assert candidate.calls == 0
    for _ in range(3):
        assert backend.evaluate(problem.output, problem.supervision, False).gradient is None
    assert candidate.calls == 1 + 3


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_kernel_that_misreads_is_caught_though_the_network_gives_only_zeros(axis):
    class Misreading(TorchBackend):
        def evaluate(self, output, *arguments, **options):
            return super().evaluate(output.roll(1, axis), *arguments, **options)

    problem, state = random_problem(1), torch.get_rng_state()
    backend = SelfCheckedBackend(problem.graph, 0.1, "triton", Misreading)
    with pytest.warns(RuntimeWarning, match="triton back end failed its check"):
        backend.evaluate(torch.zeros_like(problem.output), problem.supervision, True)
    assert torch.get_rng_state().equal(state)


def test_a_wrong_gradient_is_caught_even_during_validation():
    problem = random_problem(1)
    backend = SelfCheckedBackend(problem.graph, 0.1, "triton", WrongGradient)
    with pytest.warns(RuntimeWarning, match="(?s)triton back end failed.*gradient"):
        backend.evaluate(problem.output, problem.supervision, False)
    arguments = problem.output, problem.supervision, True
    assert_same(backend.evaluate(*arguments), TorchBackend(problem.graph, 0.1).evaluate(*arguments))


@pytest.mark.parametrize("broken", [TwoPercentTooLarge, GradientWithoutLeak])
def test_a_small_error_is_caught_however_small_the_gradients_entries(broken):
    problem = random_problem(3, frames=10, num_pdfs=50, states=40, weighted=False)
    problem.weights = problem.weights / 100
    backend = SelfCheckedBackend(problem.graph, 0.1, "triton", broken)
    with pytest.warns(RuntimeWarning, match="gradient of a sequence is out by"):
        backend.evaluate(problem.output, problem.supervision, True)


def test_without_triton_the_reference_takes_over(monkeypatch):
    monkeypatch.setitem(sys.modules, "chainlab.lfmmi.gpu.backend", None)
    problem = random_problem(2)
    with pytest.warns(RuntimeWarning, match="torch one is used: ModuleNotFoundError"):
        result = ChainLoss(problem.graph, backend="triton")(problem.output, problem.supervision)
    assert_same(result.objf, problem.solve("torch")["objf"])
