import math
import shutil

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from chainlab.config.training import TrainConfig
from chainlab.training.schedule import learning_rate
from training.runs import info, load


def test_the_epoch_schedule_moves_only_between_epochs():
    config = TrainConfig(learning_rate=1, lr_schedule="epoch")
    assert [learning_rate(config, epoch, 1) for epoch in (0, 0.99, 2.5)] == [1, 1, 0.4**2]


def test_a_cosine_with_warm_up_is_what_the_steps_use(train, tmp_path):
    train(tmp_path, "train={learning_rate: 0.01, lr_schedule: cosine, warmup_steps: 4}")

    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/learning_rate")
    expected = [
        0.005 * (1 + math.cos(math.pi * step / len(events))) * min(1, (step + 1) / 5)
        for step in range(len(events))
    ]
    assert [event.value for event in events] == pytest.approx(expected)
    assert info(tmp_path, 1)["learning_rate"] == pytest.approx(0.005)


@pytest.mark.parametrize("ranks", [1, 2])
def test_averaging_a_finished_run(train, unbroken, tmp_path, ranks):
    directory = shutil.copytree(unbroken(ranks), tmp_path / "copy")
    first = load(directory / "epoch-0.pt")
    last = load(directory / "epoch-1.pt")
    # Two bad epochs whose mean is the good one.
    name = "chain_head.output.bias"
    error = 9 * torch.randn(len(last["state_dict"][name]), generator=torch.manual_seed(0))
    good = {key: tensor.clone() for key, tensor in last["state_dict"].items()}
    first["state_dict"] = good | {name: good[name] - error}
    last["state_dict"][name] += error
    for number, checkpoint in enumerate((first, last)):
        torch.save(checkpoint, directory / f"epoch-{number}.pt")

    train(directory, "train.average_last=5", ranks=ranks)

    averaged = load(directory / "averaged.pt")
    assert averaged["averaged_epochs"] == 2
    torch.testing.assert_close(averaged["state_dict"][name], good[name], atol=1e-5, rtol=0)
    recomputed, old = (each["first.norm.running_mean"] for each in (averaged["state_dict"], good))
    assert not recomputed.equal(old) and recomputed.allclose(old, atol=0.5)
