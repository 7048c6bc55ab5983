"""The averaging of checkpoints, on a model of one weight."""

from types import SimpleNamespace

import pytest
import torch

from chainlab.training.averaging import AVERAGED, write_average
from chainlab.training.checkpoint import load_checkpoint, save_checkpoint
from chainlab.training.directory import TrainingDirectory
from chainlab.training.distributed.group import Group


@pytest.mark.parametrize(("ideal", "count"), [(12, 1), (9, 2), (7, 3), (6, 4)])
def test_the_best_of_the_uniform_means_is_kept(tmp_path, ideal, count):
    model, directory = torch.nn.Linear(1, 1, bias=False), TrainingDirectory(tmp_path)
    task = SimpleNamespace(model=model, description={"name": "chain"}, training_plan=lambda _: [])
    epochs = [SimpleNamespace(epoch=epoch, learning_rate=1.0) for epoch in range(4)]
    for epoch, weight in enumerate((3.0, 3.0, 6.0, 12.0)):
        content = {"state_dict": {"weight": torch.tensor([[weight]])}, "task": task.description}
        save_checkpoint(directory.epoch_file(epoch), content)

    write_average(task, Group(), directory, epochs, lambda: -abs(model.weight.item() - ideal))

    averaged = load_checkpoint(tmp_path / AVERAGED)
    assert averaged["averaged_epochs"] == count
    assert averaged["state_dict"]["weight"].item() == pytest.approx(ideal)
