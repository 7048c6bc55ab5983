"""However a training is stopped, the same command ends as an unbroken one, bit for bit."""

import json
import os
import signal

import pytest

from chainlab.jobs.process import STOP_SIGNALS
from chainlab.training.info import read_info
from jobs.processes import background, finish, wait_for
from tiny import train_command
from training import hooks
from training.runs import (
    ENDLESS,
    ONE_THREAD,
    SETTINGS,
    Training,
    assert_same_training,
    assert_same_weights,
    info,
    load,
)

pytestmark = pytest.mark.slow


def killed(ranks, victim=0):
    return [-signal.SIGKILL if rank == victim else 1 for rank in range(ranks)]


def test_dropout_and_the_seed_matter_to_these_tests(train, unbroken, tmp_path):
    for name, setting in {"dropout": "model.dropout_schedule=0", "seed": "train.seed=1"}.items():
        train(tmp_path / name, setting, "train.max_steps=3", "train.checkpoint_every=3")
        with pytest.raises(AssertionError, match="not equal"):
            assert_same_weights(tmp_path / name, unbroken(), "step-3.pt")


@pytest.mark.parametrize("ranks", [1, 2])
def test_each_signal_to_any_rank_stops_all_at_one_step(train, unbroken, tmp_path, ranks):
    per_epoch = info(unbroken(ranks), 0)["step"]
    steps = (1, 3, per_epoch, per_epoch + 1, 2 * per_epoch)
    for number, (step, signum) in enumerate(zip(steps, STOP_SIGNALS, strict=True)):
        stop = hooks.signal_in_step(step, signum, on_rank=number % ranks)
        train(tmp_path, ranks=ranks, hooks=[hooks.hear_hangups(), stop], status=128 + signum)

        name = f"epoch-{(step - 1) // per_epoch}-interrupted"
        assert load(tmp_path / f"{name}.pt")["state"]["step"] == step
        assert read_info(tmp_path / f"{name}-info")["step"] == step
        for rank in range(ranks):
            log = (tmp_path / f"log/train.{rank}.log").read_text()
            assert f"stopped by a signal at step {step}\n" in log

    train(tmp_path, ranks=ranks)
    assert_same_training(tmp_path, unbroken(ranks))


def test_ctrl_c_to_the_launcher(train, tiny_egs, tmp_path):
    broken, whole = tmp_path / "broken", tmp_path / "whole"
    command = train_command(tiny_egs, broken, *SETTINGS, *ENDLESS, "train.world_size=2")
    with background(command, env=os.environ | ONE_THREAD) as launcher:
        wait_for(lambda: (broken / "epoch-0.pt").exists() or launcher.poll())
        launcher.send_signal(signal.SIGINT)
        result = finish(launcher)
    assert result.returncode == 128 + signal.SIGINT
    assert "error" not in result.stderr and "Traceback" not in result.stderr

    (checkpoint,) = broken.glob("epoch-*-interrupted.pt")
    assert f"wrote {checkpoint}" in result.stdout
    end = f"train.max_steps={load(checkpoint)['state']['step'] + 3}"
    assert f"resuming from {checkpoint}" in train(broken, *ENDLESS, end, ranks=2)
    train(whole, *ENDLESS, end, ranks=2)
    assert_same_weights(broken, whole)


@pytest.mark.parametrize("ranks", [1, 2])
def test_sigkill_loses_only_the_steps_since_the_last_checkpoint(train, unbroken, tmp_path, ranks):
    often = "train.checkpoint_every=3"
    for victim, step in [(0, 2), (ranks - 1, 5)]:
        kill = hooks.signal_in_step(step, signal.SIGKILL, on_rank=victim)
        train(tmp_path, often, ranks=ranks, hooks=[kill], status=killed(ranks, victim))

    assert "step-3.pt, at step 3" in train(tmp_path, often, ranks=ranks)
    assert_same_training(tmp_path, unbroken(ranks))


def test_sigkill_in_the_middle_of_writing_each_file(train, unbroken, tmp_path):
    for name in (
        *("step-6.pt", "epoch-0.pt", "epoch-0-info", "best_model.pt", "best-epoch-info"),
        *("epoch-1.pt", "epoch-1-info", "final.pt"),
    ):
        kill = hooks.kill_while_writing(name)
        train(tmp_path, "train.checkpoint_every=3", hooks=[kill], status=-signal.SIGKILL)
        assert not (tmp_path / name).exists()

    assert "warning" not in train(tmp_path)
    assert_same_training(tmp_path, unbroken())
    assert not list(tmp_path.glob(".*.partial"))


def test_a_resume_at_90_percent_starts_at_once_and_no_epoch_skips_data(train, unbroken, tmp_path):
    def loads(name, **options):
        train(
            tmp_path / "run",
            hooks=[hooks.note_loads(tmp_path / name), *options.pop("more", ())],
            **options,
        )
        lines = [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]
        return [[egs for epoch, egs in lines if epoch == wanted] for wanted in (0, 1)]

    per_epoch = info(unbroken(), 0)["step"]
    step = int(0.9 * per_epoch)
    stop = hooks.signal_in_step(step, signal.SIGTERM)
    before, _ = loads("before", more=[stop], status=128 + signal.SIGTERM)
    after, next_epoch = loads("after")

    assert len(after) == per_epoch - step
    everything = sorted(eg for egs in next_epoch for eg in egs)
    assert everything == list(range(len(everything)))
    assert sorted(eg for egs in before[:step] + after for eg in egs) == everything


def test_the_third_ctrl_c_ends_a_training_at_once(train, tmp_path):
    train(
        tmp_path, hooks=[hooks.signal_in_step(1, *[signal.SIGINT] * 2)], status=128 + signal.SIGINT
    )
    train(tmp_path, hooks=[hooks.signal_in_step(2, *[signal.SIGINT] * 3)], status=-signal.SIGINT)


def test_a_signal_ends_the_wait_for_other_ranks(tiny_egs, tmp_path):
    with Training(tiny_egs, tmp_path, ranks=2, hooks=[hooks.never_start(on_rank=1)]) as training:
        wait_for((tmp_path / ".train.lock").exists)
        training.processes[0].terminate()
        assert training.status(0) == 128 + signal.SIGTERM
    assert not (tmp_path / ".train.lock").exists()


@pytest.mark.parametrize("ranks", [1, 2])
def test_loader_workers_change_no_result_and_outlast_a_signal_to_all(
    train, unbroken, tmp_path, ranks
):
    workers, stop = "train.loader_workers=2", hooks.signal_family_in_step(3, signal.SIGTERM)
    train(tmp_path, workers, ranks=ranks, hooks=[stop], status=128 + signal.SIGTERM)
    assert "at step 3" in train(tmp_path, workers, ranks=ranks)
    assert_same_training(tmp_path, unbroken(ranks))
