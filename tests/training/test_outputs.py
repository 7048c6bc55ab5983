"""What a training leaves in its directory."""

import signal

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from chainlab.training.info import read_info
from training import hooks
from training.runs import info, load


def scalars(directory):
    board = EventAccumulator(str(directory / "tensorboard")).Reload()
    return {tag: board.Scalars(tag) for tag in board.Tags()["scalars"]}


def test_an_info_file_has_its_lines_in_order(unbroken):
    for name in ("epoch-0-info", "epoch-1-info", "best-epoch-info"):
        lines = (unbroken() / name).read_text().splitlines()
        assert [line.partition(": ")[0] for line in lines] == [
            *("model_path", "epoch", "learning rate", "objf", "best objf", "best epoch"),
            *("validation objf", "frames", "frames per second", "seconds", "step"),
            *("skipped sequences", "skipped steps", "version"),
        ]


def test_a_checkpoint_has_its_keys_and_agrees_with_its_info(unbroken):
    stated = info(unbroken(), 1)
    checkpoint = load(stated["model_path"])

    assert checkpoint.keys() == {
        *("version", "state_dict", "epoch", "learning_rate", "objf", "task", "config"),
        *("data_fingerprint", "state", "optimisers", "scaler", "provenance"),
    }
    assert checkpoint["epoch"] == stated["epoch"] == 1
    for key in ("learning_rate", "objf"):
        assert checkpoint[key] == pytest.approx(stated[key])
    assert checkpoint["config"]["train.checkpoint_every"] == 3


@pytest.mark.parametrize("ranks", [1, 2])
def test_training_raises_the_objective(unbroken, ranks):
    assert info(unbroken(ranks), 0)["objf"] < info(unbroken(ranks), 1)["objf"] < 0


def test_the_best_epoch_is_by_validation_and_outlasts_pruning(train, unbroken, tmp_path):
    first_epoch = info(unbroken(), 0)["step"]
    pruning = ("train.checkpoint_every=1", "train.keep_last=2")
    train(tmp_path, *pruning, hooks=[hooks.spoil_validation(first_epoch)])

    first, last = info(tmp_path, 0), info(tmp_path, 1)
    assert last["objf"] > first["objf"]
    assert (last["best_epoch"], last["best_objf"]) == (0, first["validation_objf"])
    best = read_info(tmp_path / "best-epoch-info")
    assert best == first | {"model_path": str(tmp_path / "best_model.pt")}
    assert (tmp_path / "best_model.pt").read_bytes() == (tmp_path / "epoch-0.pt").read_bytes()
    assert (tmp_path / "final.pt").read_bytes() == (tmp_path / "epoch-1.pt").read_bytes()
    kept = {f"step-{last['step'] - back}.pt" for back in (0, 1)}
    assert {path.name for path in tmp_path.glob("step-*")} == kept


def test_tensorboard_has_objectives_the_learning_rate_and_norms(train, tmp_path):
    train(tmp_path, "train.max_steps=5", "train.validate_every=2")

    board, stated = scalars(tmp_path), info(tmp_path, 0)
    for tag in ("train/batch_objf", "train/running_objf", "train/learning_rate"):
        assert [event.step for event in board[tag]] == [1, 2, 3, 4, 5]
    assert [event.step for event in board["validation/objf"]] == [0, 2, 4, 5]
    name, weight = "first.affine.weight", load(tmp_path / "final.pt")["state_dict"]
    for tag, expected in {
        "train/running_objf": stated["objf"],
        "train/learning_rate": stated["learning_rate"],
        "validation/objf": stated["validation_objf"],
        f"parameter_norm/{name}": weight[name].norm().item(),
    }.items():
        assert board[tag][-1].value == pytest.approx(expected)


def test_tensorboard_shows_each_step_once_after_a_kill(train, tmp_path):
    settings = ("train.max_steps=7", "train.checkpoint_every=3")
    for step in (2, 6):
        kill = hooks.signal_in_step(step, signal.SIGKILL)
        train(tmp_path, *settings, hooks=[kill], status=-signal.SIGKILL)
    train(tmp_path, *settings)

    board = scalars(tmp_path)
    assert [event.step for event in board["train/batch_objf"]] == list(range(1, 8))
    assert [event.step for event in board["validation/objf"]] == [0, 7]


def test_each_rank_has_its_own_log(unbroken):
    for rank in (0, 1):
        log = (unbroken(2) / f"log/train.{rank}.log").read_text()
        assert f"rank {rank} of 2" in log and "training is complete" in log
