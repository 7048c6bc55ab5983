"""The memory budget, and the formula for it in docs/loss.md."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch

from chainlab import ChainLoss, DenominatorGraph
from chainlab.errors import ChainlabError
from chainlab.kaldi.fst import Acceptor
from chainlab.lfmmi.reference import TorchBackend
from lfmmi.synthetic import assert_same, random_problem

BUDGET = "CHAINLAB_LOSS_MEMORY_MB"
MEGABYTE = 1 << 20
STATES, ARCS, PDFS, FRAMES = 40_000, 1_000_000, 50, 8


@pytest.fixture(scope="module")
def million_arcs():
    """64 sequences, on a graph that enters each state by one pdf, as the chain topology does."""
    rng = np.random.default_rng(0)
    sources = np.arange(STATES, dtype=np.int32).repeat(ARCS // STATES)
    targets = rng.integers(STATES, size=ARCS, dtype=np.int32)
    labels = targets % PDFS + 1
    costs = rng.uniform(2, 4, ARCS).astype(np.float32)
    fst = Acceptor(0, np.zeros(STATES, np.float32), sources, targets, labels, costs)
    return replace(random_problem(0, 64, FRAMES, PDFS), graph=DenominatorGraph(fst, PDFS))


def test_the_kernels_follow_the_formula_and_keep_to_the_budget(million_arcs, monkeypatch):
    torch.set_num_threads(4)
    criterion, supervision = ChainLoss(million_arcs.graph), million_arcs.supervision
    output = million_arcs.output.clone().requires_grad_()
    (expected,) = torch.autograd.grad(criterion(output, supervision).loss, output)
    per_thread = 16 * 4 * ((FRAMES + 3) * STATES + 2 * PDFS)

    for budget, threads in ((0, 1), (40, 1), (60, 2)):
        monkeypatch.setenv(BUDGET, str(budget))
        tracemalloc.start()
        (gradient,) = torch.autograd.grad(criterion(output, supervision).loss, output)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert 0.99 * per_thread < peak < threads * per_thread + MEGABYTE
        assert torch.equal(gradient, expected)


def test_the_reference_splits_a_minibatch_on_a_million_arcs(million_arcs, monkeypatch):
    sizes, run = [], TorchBackend._run

    def recorded(self, output, backward):
        sizes.append(len(output))
        return run(self, output, backward)

    monkeypatch.setattr(TorchBackend, "_run", recorded)
    monkeypatch.setenv(BUDGET, "30")
    problem = million_arcs.only([0, 1, 2])
    assert_same(problem.solve("torch"), problem.solve("numba"))
    assert sizes == [2, 1]


def test_splitting_changes_no_result(backend, monkeypatch):
    problem = random_problem(7)
    expected = problem.solve("torch")
    monkeypatch.setenv(BUDGET, "0")
    assert_same(problem.solve(backend), expected)


def test_a_malformed_budget_is_named(monkeypatch):
    monkeypatch.setenv(BUDGET, "2G")
    with pytest.raises(ChainlabError, match=rf"{BUDGET} .* '2G'"):
        random_problem(0).solve("numba")
