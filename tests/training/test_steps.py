"""The arithmetic of a step: its gradient over ranks, clipping, learning rate and precision."""

import json
import math
import signal

import pytest
import torch

from chainlab.config.training import TrainConfig
from chainlab.training.schedule import learning_rate
from training import hooks
from training.runs import assert_finite, assert_same_weights, info, load


@pytest.fixture(scope="module")
def one_step(train, unbroken, tmp_path_factory):
    """A step from trained weights, as a new network's output layer passes no gradient down."""
    start = (f"train.init_from={unbroken() / 'final.pt'}", "model.dropout_schedule=0")

    def step(sizes, *settings, ranks=1, frozen=True):
        path = tmp_path_factory.mktemp("step")
        watch = [hooks.plan(sizes), hooks.save_gradients(path), hooks.note_types(path / "types")]
        watch += [hooks.freeze_batch_norm()] * frozen
        train(path, *start, "train.epochs=1", *settings, ranks=ranks, hooks=watch)
        assert info(path, 0)["step"] == 1
        return path

    return step


@pytest.fixture(scope="module")
def joined(one_step):
    return one_step([16])


def gradient_error(directory, reference, rank=0):
    actual, expected = load(directory / f"gradients.{rank}"), load(reference / "gradients.0")
    assert expected.count_nonzero() > 0.9 * len(expected)
    return (actual - expected).abs().max() / expected.abs().max()


@pytest.mark.parametrize(
    ("sizes", "ranks", "accumulate"), [([3, 13], 2, 1), ([3, 13], 1, 2), ([2, 9, 5], 2, 2)]
)
def test_unequal_minibatches_give_the_joined_ones_gradient(
    one_step, joined, sizes, ranks, accumulate
):
    split = one_step(sizes, f"train.accumulate={accumulate}", ranks=ranks)

    assert all(gradient_error(split, joined, rank) < 1e-5 for rank in range(ranks))
    for field in ("objf", "frames"):
        assert info(split, 0)[field] == pytest.approx(info(joined, 0)[field], rel=1e-4)


def test_synchronised_batch_norm_gives_the_joined_ones_gradient_unfrozen(one_step):
    whole = one_step([16], frozen=False)
    apart = one_step([3, 13], ranks=2, frozen=False)
    assert gradient_error(apart, whole) > 1e-2

    for sizes in ([3, 13], [16]):  # in the second, rank 1 has no data
        together = one_step(sizes, "train.sync_batch_norm=true", ranks=2, frozen=False)
        assert gradient_error(together, whole) < 1e-3
        ours, theirs = (load(path / "final.pt")["state_dict"] for path in (together, whole))
        statistics = [name for name in theirs if "running_" in name]
        assert statistics
        for name in statistics:
            torch.testing.assert_close(ours[name], theirs[name], rtol=1e-3, atol=1e-4)


def test_validation_is_shared_out_and_adds_up(train, unbroken, tmp_path):
    start = (f"train.init_from={unbroken() / 'final.pt'}", "train.minibatch_size=3")
    still = (*start, "train.max_steps=1", "train.learning_rate=1e-30")
    loads = {}
    for ranks in (1, 2):
        notes = [tmp_path / f"loads.{rank}.of.{ranks}" for rank in range(ranks)]
        watch = [hooks.note_loads(path, on_rank=rank) for rank, path in enumerate(notes)]
        train(tmp_path / str(ranks), *still, ranks=ranks, hooks=[*watch, hooks.freeze_batch_norm()])
        lines = [map(json.loads, path.read_text().splitlines()) for path in notes]
        loads[ranks] = [{tuple(egs) for epoch, egs in own if epoch is None} for own in lines]

    (everything,), (first, second) = loads.values()
    assert first and second and not first & second and first | second == everything
    one, two = (info(tmp_path / str(ranks), 0)["validation_objf"] for ranks in (1, 2))
    assert two == pytest.approx(one)


def test_gradients_are_clipped_by_value(one_step):
    limit = 1e-3
    directory = one_step([16], f"train.clip_value={limit}")

    raw = load(directory / "gradients.0")
    assert raw.min() < -limit and raw.max() > limit
    adam = load(directory / "final.pt")["optimisers"]["model"]
    moment = torch.cat([each["exp_avg"].flatten() for each in adam["state"].values()])
    seen = moment / (1 - adam["param_groups"][0]["betas"][0])
    torch.testing.assert_close(seen, raw.clamp(-limit, limit), rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_optimisers_rate_decays_by_epoch_and_grows_with_the_ranks(unbroken, ranks):
    for epoch in (0, 1):
        checkpoint = load(unbroken(ranks) / f"epoch-{epoch}.pt")
        rate, decay = (checkpoint["config"][f"train.{k}"] for k in ("learning_rate", "lr_decay"))
        expected = pytest.approx(rate * math.sqrt(ranks) * decay**epoch)
        assert decay < 1
        assert checkpoint["optimisers"]["model"]["param_groups"][0]["lr"] == expected
        assert info(unbroken(ranks), epoch)["learning_rate"] == expected


@pytest.mark.parametrize(("scaling", "factor"), [("none", 1), ("sqrt", 2), ("linear", 4)])
def test_the_scaling_with_the_world_size_is_a_choice(scaling, factor):
    config = TrainConfig(learning_rate=0.01, lr_decay=0.4, lr_scaling=scaling)
    assert learning_rate(config, epoch=2, world_size=4) == pytest.approx(0.0016 * factor)


@pytest.mark.parametrize(("precision", "dtype"), [("bf16", "bfloat16"), ("fp16", "float16")])
def test_half_precision_gives_nearly_the_same_gradient(one_step, joined, precision, dtype):
    half = one_step([3, 13], f"train.precision={precision}", ranks=2)

    assert set((half / "types").read_text().splitlines()) == {f"torch.{dtype} torch.float32"}
    assert gradient_error(half, joined) < 0.1


def test_ranks_on_unlike_processors_end_with_the_same_weights(train, tmp_path):
    settings = ("train.precision=auto", "train.optimiser=muon", "train.max_steps=3")
    unlike = [hooks.have_bfloat16(rank == 0, on_rank=rank) for rank in (0, 1)]
    watch = [hooks.note_types(tmp_path / "types"), hooks.save_weights(tmp_path)]
    train(tmp_path, *settings, ranks=2, hooks=[*unlike, hooks.round_differently(on_rank=1), *watch])

    assert set((tmp_path / "types").read_text().split()) == {"torch.float32"}
    weights = [load(tmp_path / f"weights.{rank}") for rank in (0, 1)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_an_overflow_in_fp16_lowers_the_scale_and_a_resume_restores_it(train, tmp_path):
    settings = ("train.precision=fp16", "train.max_steps=5")
    overflow = hooks.poison("infinite gradient", [2], on_rank=1)
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    train(
        whole, *settings, "train.checkpoint_every=1", "train.keep_last=9", ranks=2, hooks=[overflow]
    )
    stop = hooks.signal_in_step(3, signal.SIGTERM)
    train(broken, *settings, ranks=2, hooks=[overflow, stop], status=128 + signal.SIGTERM)
    train(broken, *settings, ranks=2)

    before, after = (load(whole / f"step-{step}.pt")["scaler"]["scale"] for step in (1, 2))
    assert after == before / 2
    assert_finite(load(broken / "final.pt"))
    assert load(broken / "final.pt")["scaler"] == load(whole / "final.pt")["scaler"]
    assert_same_weights(broken, whole)
