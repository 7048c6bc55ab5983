"""Going on from a checkpoint in other ways than by the same command."""

import os
import shutil
import signal

import pytest
import torch

from prerequisites import ROOT
from training import hooks
from training.runs import assert_same_training, assert_same_weights, info, load

SLOWER = "train.learning_rate=0.001"
STOPPED = 128 + signal.SIGTERM


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.glob("*.pt")}


def test_a_finished_training_is_left_as_it_is(train, finished):
    before = contents(finished)
    assert "epoch 1:" not in train(finished)
    assert contents(finished) == before


def test_added_epochs(train, tmp_path):
    steady = "model.dropout_schedule=0.2"  # a schedule would stretch with the epochs
    train(tmp_path / "whole", steady)
    train(tmp_path / "added", steady, "train.epochs=1")
    assert "epoch 0:" not in train(tmp_path / "added", steady)
    assert_same_training(tmp_path / "added", tmp_path / "whole")


def test_max_steps_ends_with_a_model_and_may_be_raised(train, unbroken, tmp_path):
    per_epoch = info(unbroken(), 0)["step"]
    for steps in (3, 3, 6, per_epoch, per_epoch + 2):
        train(tmp_path, f"train.max_steps={steps}", "train.checkpoint_every=3")
        last = info(tmp_path, (steps - 1) // per_epoch)
        assert load(tmp_path / "final.pt")["state"]["step"] == last["step"] == steps
        assert last["validation_objf"] is not None

    train(tmp_path)
    assert_same_training(tmp_path, unbroken())


def test_another_world_size_goes_on_at_the_same_place_in_the_data(train, unbroken, tmp_path):
    for ranks, step in [(2, 2), (1, 5)]:
        stop = hooks.signal_in_step(step, signal.SIGTERM)
        train(tmp_path, ranks=ranks, hooks=[stop], status=STOPPED)
    assert load(tmp_path / "epoch-0-interrupted.pt")["state"]["position"] == 2 * 2 + 3

    train(tmp_path, ranks=3)

    for epoch in (0, 1):
        assert info(tmp_path, epoch)["frames"] == info(unbroken(), epoch)["frames"]
    rate = info(unbroken(), 1)["learning_rate"]
    assert info(tmp_path, 1)["learning_rate"] == pytest.approx(rate * 3**0.5)


def test_a_named_checkpoint_sets_later_ones_aside(train, unbroken, finished):
    before = contents(finished)

    assert "step-6.pt, at step 6" in train(finished, resume_from=finished / "step-6.pt")

    assert_same_training(finished, unbroken())
    del before["step-3.pt"], before["step-6.pt"]
    assert contents(finished / "superseded.1") == before


def test_a_requeued_job_keeps_its_progress_though_the_named_one_is_pruned(train, finished):
    settings = (SLOWER, "train.checkpoint_every=2", "train.keep_last=1")
    named = finished / "step-3.pt"
    kill = hooks.signal_in_step(9, signal.SIGKILL)
    train(finished, *settings, resume_from=named, hooks=[kill], status=-signal.SIGKILL)
    assert not named.exists()

    assert "step-8.pt, at step 8" in train(finished, *settings, resume_from=named)
    assert info(finished, 0)["learning_rate"] == 0.001


def test_a_checkpoint_from_elsewhere_brings_its_best_epoch(train, unbroken, tmp_path):
    step = 3 * (info(unbroken(), 0)["step"] // 3 + 1)
    named, worse = unbroken() / f"step-{step}.pt", hooks.spoil_validation(step)
    stop = hooks.signal_in_step(step + 2, signal.SIGTERM)
    train(tmp_path, resume_from=named, hooks=[stop], status=STOPPED)

    assert f"at step {step + 2}" in train(tmp_path, resume_from=named, hooks=[worse])

    assert_same_weights(tmp_path, unbroken())
    assert (tmp_path / "best_model.pt").read_bytes() == (unbroken() / "epoch-0.pt").read_bytes()


def test_an_epoch_whose_weights_are_gone_is_not_the_best(train, unbroken, tmp_path):
    step = 3 * (info(unbroken(), 0)["step"] // 3 + 1)
    lone, directory = shutil.copy(unbroken() / f"step-{step}.pt", tmp_path), tmp_path / "new"

    output = train(directory, resume_from=lone, hooks=[hooks.spoil_validation(step)])

    assert "the checkpoint of epoch 0 is gone" in output
    assert load(directory / "best_model.pt")["epoch"] == info(directory, 1)["best_epoch"] == 1


def test_other_settings_need_a_named_checkpoint(train, finished):
    before = contents(finished)
    output = train(finished, SLOWER, "train.epochs=3", status=1)
    assert "train.learning_rate was 0.02 and is now 0.001" in output and "--resume-from" in output
    assert contents(finished) == before


def test_a_network_may_move_but_its_code_may_not_change(train, tmp_path):
    def attempt(source, steps, **options):
        settings = (f"model.network={source}:Convolutions", "model.options.width=4")
        return train(tmp_path / "run", *settings, f"train.max_steps={steps}", **options)

    source = tmp_path / "own.py"
    code = (ROOT / "tests/tasks/own_network.py").read_text()
    source.write_text(code.replace("= 8", "= 4").replace("kernel_size=5", "kernel_size=3"))
    attempt(source, 1)
    moved = source.rename(tmp_path / "moved.py")
    assert "at step 1" in attempt(moved, 2)

    moved.write_text(moved.read_text().replace("ReLU", "Tanh"))
    assert f"the code of {moved}:Convolutions has changed" in attempt(moved, 3, status=1)
    assert "at step 2" in attempt(moved, 3, resume_from=tmp_path / "run/final.pt")


def test_another_minibatch_size_starts_the_epoch_again(train, unbroken, finished):
    train(finished, "train.minibatch_size=100", resume_from=finished / "step-9.pt")
    assert info(finished, 0)["frames"] == info(unbroken(), 0)["frames"]


def test_another_network_is_refused_and_nothing_is_moved(train, finished):
    before = contents(finished)
    output = train(finished, "model.hidden_dim=8", resume_from=finished / "step-3.pt", status=1)
    assert "step-3.pt: was trained with another network" in output and "init_from" in output
    assert contents(finished) == before


def test_a_named_checkpoint_must_exist(train, finished):
    output = train(finished, resume_from=finished / "epoch-7.pt", status=1)
    assert "epoch-7.pt: there is no such checkpoint" in output


def test_init_from_takes_the_weights_that_fit_and_nothing_else(train, unbroken, tmp_path):
    source = shutil.copy(unbroken() / "final.pt", tmp_path / "pretrained.pt")
    settings = (f"train.init_from={source}", "model.prefinal_dim=10", "train.learning_rate=1e-30")

    output = train(tmp_path, *settings, "train.max_steps=1", ranks=2)

    old, new = load(source), load(tmp_path / "final.pt")
    assert torch.equal(*(each["state_dict"]["first.affine.weight"] for each in (old, new)))
    assert "prefinal.weight" in output.partition("start afresh:")[2]
    assert "gives only" not in output
    assert (new["epoch"], new["state"]["step"]) == (0, 1)
    source.unlink()  # a resume has no need of it
    assert "at step 1" in train(tmp_path, *settings, "train.max_steps=2")


def test_init_from_warns_when_few_weights_fit(train, unbroken, tmp_path):
    start = f"train.init_from={unbroken() / 'final.pt'}"
    output = train(tmp_path, start, "model.hidden_dim=512", "train.max_steps=1")
    assert "final.pt gives only" in output and "set the sizes that it was trained with" in output


@pytest.mark.parametrize(
    ("tree", "rate", "said", "is_kept"),
    [
        ("ours", 16000, None, True),
        ("beside it", 16000, None, True),
        ("another", 16000, "has another tree, so the output layers start afresh", False),
        ("ours", 8000, "rate of 8000 Hz, where features.sample_rate is 16000, so the out", False),
        ("unknown", 16000, "are kept, though its tree may be another", True),
    ],
)
def test_init_from_keeps_the_output_layers_only_if_they_mean_the_same(
    train, tiny_egs, unbroken, tmp_path, tree, rate, said, is_kept
):
    old = load(unbroken() / "final.pt") | {"data_fingerprint": "other egs"}
    old["config"]["features.sample_rate"] = rate
    if tree == "another":
        old["task"]["tree"] = "of as many pdfs"
    elif tree != "ours":
        del old["task"]["tree"]  # as in the first release
    if tree == "beside it":
        shutil.copy(tiny_egs.parent / "tree", tmp_path)
    torch.save(old, tmp_path / "old.pt")
    still = ("train.learning_rate=1e-30", "train.max_steps=1")

    output = train(tmp_path / "new", f"train.init_from={tmp_path / 'old.pt'}", *still)

    old, new = old["state_dict"], load(tmp_path / "new/final.pt")["state_dict"]
    assert torch.equal(old["first.affine.weight"], new["first.affine.weight"])
    for name in ("chain_head.output.weight", "xent_head.output.weight"):
        assert torch.equal(old[name], new[name]) == is_kept
    assert said in output if said else "warning" not in output


def test_a_setting_newer_than_the_checkpoint_is_compared_with_its_default(train, finished):
    for path in finished.glob("*.pt"):
        checkpoint = load(path)
        del checkpoint["config"]["loss.l2_regularize"]
        torch.save(checkpoint, path)
    train(finished)
    output = train(finished, "loss.l2_regularize=0.5", status=1)
    assert "loss.l2_regularize was 0.0 and is now 0.5" in output


def test_the_order_of_checkpoints_owes_nothing_to_clocks(train, unbroken, tmp_path):
    for step in (3, 6, 9, 12):
        shutil.copy(unbroken() / f"step-{step}.pt", tmp_path)
        os.utime(tmp_path / f"step-{step}.pt", (2e9 - 1e6 * step,) * 2)
    assert "step-12.pt, at step 12" in train(tmp_path, "train.max_steps=13")


def test_epochs_that_were_deleted_to_make_room_are_not_trained_again(train, unbroken, finished):
    for path in (*finished.glob("epoch-*.pt"), *finished.glob("step-*")):
        path.unlink()
    assert "epoch 1:" not in train(finished)
    assert_same_training(finished, unbroken())
