"""Real groups of processes, over Gloo."""

import pytest
import torch

from distributed import scenarios
from distributed.ranks import Rank, outcomes, place, start_group
from jobs.processes import TIMEOUT, wait_for_files

pytestmark = pytest.mark.slow


def test_collectives(tmp_path):
    results = outcomes(start_group(scenarios.collectives, tmp_path, 3))

    common = {"broadcast": 7, "share": {"é": [0, None]}, "gather": ["", "x", "xx"]}
    assert results == [{"sum": [6, n + 1], "leader": n == 0, **common} for n in range(3)]
    assert not list(tmp_path.iterdir())


def test_a_group_of_one_has_the_same_calls(tmp_path):
    assert Rank(scenarios.collectives, tmp_path, None).outcome() == {
        **{"sum": [1, 1], "broadcast": 7, "share": {"é": [0, None]}},
        **{"gather": [""], "leader": True},
    }


def test_ranks_on_one_host_listen_only_on_loopback(tmp_path):
    assert outcomes(start_group(scenarios.listening_addresses, tmp_path)) == [{"127.0.0.1"}] * 2


def test_two_trainings_share_a_host(tmp_path):
    folders = [tmp_path / "a", tmp_path / "b"]
    ranks = [rank for f in folders for rank in start_group(scenarios.count_when_released, f)]
    wait_for_files(tmp_path, "a/joined.1", "b/joined.1")
    for folder in folders:
        (folder / "release").touch()
    assert outcomes(ranks) == [2] * 4


@pytest.mark.parametrize(("first_size", "run_ids"), [(2, "ab"), (1, "ab"), (2, ["", ""])])
def test_a_second_training_in_one_directory_is_refused_on_all_ranks(tmp_path, first_size, run_ids):
    first = start_group(scenarios.count_when_released, tmp_path, first_size, run_ids[0])
    wait_for_files(tmp_path, "joined.0")

    for refusal in outcomes(start_group(scenarios.collectives, tmp_path, 2, run_ids[1])):
        assert "in use by another" in refusal and f"process {first[0].process.pid}" in refusal

    (tmp_path / "release").touch()
    assert outcomes(first) == [first_size] * first_size


def test_a_stranger_cannot_take_a_missing_ranks_seat(tmp_path):
    leader = Rank(scenarios.collectives, tmp_path, place(0, 2))
    stranger = Rank(scenarios.collectives, tmp_path, place(1, 2, "another run"))
    assert "in use by another" in stranger.outcome()

    latecomer = Rank(scenarios.collectives, tmp_path, place(1, 2))
    assert [result["broadcast"] for result in outcomes([leader, latecomer])] == [7, 7]


def test_what_a_dead_run_left_is_ignored_even_under_the_same_id(tmp_path):
    dead = start_group(scenarios.count_when_released, tmp_path)
    wait_for_files(tmp_path, "joined.0", "joined.1")
    for rank in dead:
        rank.process.kill()
        rank.process.join()
    assert (tmp_path / ".train.lock").exists()

    ranks = [Rank(scenarios.collectives, tmp_path, place(rank, 2)) for rank in (1, 0)]
    assert [result["broadcast"] for result in outcomes(ranks)] == [7, 7]


def test_ranks_that_are_never_scheduled_are_named_to_all(tmp_path):
    follower = Rank(scenarios.collectives, tmp_path, place(2, 4))
    leader = Rank(scenarios.collectives, tmp_path, place(0, 4), join_timeout=4)
    for message in outcomes([leader, follower]):
        assert "ranks 1, 3 did not join within 4 s: never scheduled" in message


def test_a_missing_leader_is_named(tmp_path):
    follower = Rank(scenarios.collectives, tmp_path, place(1, 2), join_timeout=0.2)
    assert "rank 0 did not join" in follower.outcome()


@pytest.mark.parametrize("rank", [0, 1])
def test_the_wait_can_be_cancelled(tmp_path, rank):
    waiting = Rank(scenarios.collectives, tmp_path, place(rank, 2))
    (tmp_path / "cancel").touch()
    assert waiting.outcome().startswith("KeyboardInterrupt")


def test_a_dead_rank_is_named_by_the_rest(tmp_path):
    *survivors, _ = start_group(scenarios.last_rank_dies, tmp_path, 3)
    for message in outcomes(survivors):
        assert message.startswith("PeerError") and "rank 2 has died" in message


def test_a_survivor_exits_even_if_its_main_thread_is_stuck(tmp_path):
    survivor, _ = start_group(scenarios.last_rank_dies_while_the_rest_are_stuck, tmp_path)
    survivor.process.join(TIMEOUT)
    assert survivor.process.exitcode == 1


def test_a_rank_that_has_finished_is_not_taken_for_dead(tmp_path):
    assert outcomes(start_group(scenarios.leader_lingers, tmp_path)) == ["done", "done"]


def test_a_frozen_rank_is_a_time_out(tmp_path):
    survivor, frozen = start_group(scenarios.last_rank_freezes, tmp_path, timeout=3)
    try:
        assert "timed out after 3 s. A rank is frozen" in survivor.outcome()
    finally:
        frozen.process.kill()


def test_all_ranks_learn_that_there_is_no_gpu(tmp_path):
    for message in outcomes(start_group(scenarios.collectives, tmp_path, device="cuda")):
        assert "rank 0 finds no GPU" in message


def test_synchronised_batch_norm_equals_batch_norm_on_the_joined_batch(tmp_path):
    assert outcomes(start_group(scenarios.batch_norm_against_one_process, tmp_path)) == [6, 6]


def test_synchronised_batch_norm_keeps_its_precision(tmp_path):
    for deviation, dtype in outcomes(start_group(scenarios.batch_norm_in_low_precision, tmp_path)):
        assert deviation == pytest.approx(1, abs=1e-3)
        assert dtype == torch.bfloat16
