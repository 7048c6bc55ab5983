import threading

import numba
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.lfmmi.cpu.block import divide_into_blocks
from chainlab.lfmmi.cpu.lanes import LANES, clamped_exp, load, store
from chainlab.lfmmi.cpu.threads import run_in_threads
from lfmmi.synthetic import assert_same, random_problem


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 1000),
    sequences=st.sampled_from([1, 2, 7, 9, 16, 17, 24, 33]),
    frames=st.integers(1, 9),
    num_pdfs=st.integers(1, 50),
    states=st.integers(1, 30),
    spread=st.sampled_from([0, 1, 10]),
)
def test_kernels_match_the_reference_at_any_size(seed, sequences, frames, num_pdfs, states, spread):
    problem = random_problem(seed, sequences, frames, num_pdfs, states)
    problem.output *= spread
    problem.xent_output *= spread
    actual = problem.solve("numba")
    problem.output = problem.output.double()
    assert_same(actual, problem.solve("torch"))


def test_numerators_survive_outputs_that_would_underflow_any_float():
    problem = random_problem(0, frames=60)
    problem.output *= 200
    assert_same(problem.solve("numba"), problem.solve("torch"), tolerance=1e-3)


def test_any_number_of_threads_gives_the_same_bits():
    problem = random_problem(1, sequences=50, frames=10, states=40)
    expected = problem.solve("numba")
    for threads in (2, 3, 8):
        torch.set_num_threads(threads)
        assert_same(problem.solve("numba"), expected, tolerance=0)


def test_a_confident_network_gets_no_denormal_gradients():
    problem = random_problem(0, num_pdfs=200)
    problem.xent_output *= 30
    gradient = problem.solve("numba")["xent_gradient"]
    assert gradient[gradient != 0].abs().min() > torch.finfo(torch.float32).tiny
    assert_same(gradient, problem.solve("torch")["xent_gradient"])


def test_exp_is_as_precise_as_float32():
    @numba.njit
    def exponentiate(rows):
        for at in range(0, len(rows), LANES):
            store(rows, at, clamped_exp(load(rows, at), 30))

    values = np.linspace(-40, 40, 1000 * LANES, dtype=np.float32)
    expected = np.exp(values.astype(np.float64).clip(-30, 30))
    exponentiate(values)
    np.testing.assert_allclose(values, expected, rtol=4e-7)


def test_the_team_runs_each_job_once_within_its_limit():
    torch.set_num_threads(4)
    all_in, done = threading.Barrier(3, timeout=60), []

    def worker(jobs):
        all_in.wait()
        done.extend(jobs)

    run_in_threads(range(100), worker, limit=3)
    assert sorted(done) == list(range(100))


def test_an_error_in_another_thread_reaches_the_caller():
    torch.set_num_threads(2)

    def worker(_):
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError

    with pytest.raises(MemoryError):
        run_in_threads(range(2), worker, limit=2)


@pytest.mark.parametrize("threads", [1, 2, 3, 16])
def test_blocks_cover_a_minibatch_and_give_each_thread_about_as_much(threads):
    for sequences in range(200):
        blocks = divide_into_blocks(sequences, threads)
        lanes = [lane for block in blocks for lane in range(block.start, block.stop)]
        assert lanes[:sequences] == list(range(sequences))
        assert all(block.start < sequences for block in blocks)
        busiest = sum(block.stop - block.start for block in blocks[::threads])
        assert busiest < sequences / threads + 8
