"""The choice of GPUs, with made-up ones: only CUDA's list of devices is replaced."""

import os
from contextlib import ExitStack

import pytest

from chainlab.errors import ChainlabError
from chainlab.training.distributed import devices
from chainlab.training.distributed.devices import Choice, check_choices, choose_device


@pytest.fixture
def choose(monkeypatch):
    """Chooses as one more rank on this host would, given the numbers of the GPUs that it sees."""
    with ExitStack() as reservations:

        def choose(visible, local_rank=None, wanted="auto"):
            uuids = [f"test-{os.getpid()}-{number}" for number in visible]
            monkeypatch.setattr(devices, "visible_gpus", lambda: uuids)
            return choose_device(wanted, local_rank, reservations)

        choose.release_all = reservations.close
        yield choose


def test_array_tasks_on_one_host_each_take_a_free_gpu(choose):
    choices = [choose([0, 1, 2]) for _ in range(3)]
    assert [choice.index_on_host for choice in choices] == [0, 1, 2]
    check_choices("auto", choices)

    choose.release_all()
    assert choose([0, 1, 2]).index_on_host == 0


def test_the_local_rank_picks_and_reserves(choose):
    assert choose([0, 1, 2], local_rank=1).index_on_host == 1
    assert [choose([0, 1, 2]).index_on_host for _ in range(2)] == [0, 2]


@pytest.mark.parametrize("local_ranks", [(0, 1), (None, None)])
def test_a_scheduler_may_show_each_rank_only_its_own_gpu(choose, local_ranks):
    choices = [choose([5], local_ranks[0]), choose([6], local_ranks[1])]
    assert [choice.index_on_host for choice in choices] == [0, 0]
    check_choices("cuda", choices)


@pytest.mark.parametrize("local_ranks", [range(4), [None] * 4])
def test_four_jobs_and_one_gpu(choose, local_ranks):
    choices = [choose([0], local_rank) for local_rank in local_ranks]
    cure = r"4 ranks .* only 1 GPU.* train\.world_size=1.* train\.accumulate by 4"
    with pytest.raises(ChainlabError, match=cure):
        check_choices("auto", choices)


def test_separate_trainings_may_share_a_gpu_with_a_warning(choose, caplog):
    assert choose([0]) == choose([0])
    assert "also in use" in caplog.text


def test_the_cpu_is_for_all_ranks_or_none(choose):
    assert choose([0], wanted="cpu").uuid is None
    check_choices("auto", [choose([]), choose([])])
    with pytest.raises(ChainlabError, match="rank 1 finds no GPU on b"):
        check_choices("auto", [Choice("a", 0, "uuid"), Choice("b")])
