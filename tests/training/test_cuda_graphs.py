"""These need a GPU, which CI lacks. Replayed steps must be the steps that Python would take."""

from dataclasses import replace

import pytest
import torch

from chainlab.doctor.examples import SMALL, chain_example
from chainlab.doctor.training_step import AUGMENTED, TrainingStep
from chainlab.training import cuda_graphs
from chainlab.training.schedule import seed_generators

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def train(settings):
    """On two shapes in turn, with dropout that starts late and then grows. Gives the changes."""
    step = TrainingStep(torch.device("cuda", 0), 8, SMALL, (*AUGMENTED, *settings))
    first = {name: each.clone() for name, each in step.model.state_dict().items()}
    whole = step._batch
    half = replace(whole, features=whole.features[:4], supervision=chain_example(4, SMALL)[1])
    for number in range(24):
        seed_generators(number)
        step._batch, step._dropout = (whole, half)[number % 2], ([0], [max(0, number - 8) / 50])
        assert not step.take()["failed"]
    return {name: each - first[name] for name, each in step.model.state_dict().items()}


@pytest.mark.parametrize("network", ["tdnnf", "cnn_tdnnf"])
@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_replayed_steps_change_weights_and_statistics_as_plain_ones_do(
    network, optimiser, monkeypatch
):
    settings = (
        f"model.network={network}",
        f"train.optimiser={optimiser}",
        "train.learning_rate=1e-5",
    )
    recorded, record = [], cuda_graphs._record
    monkeypatch.setattr(cuda_graphs, "_record", lambda *x: recorded.append(x) or record(*x))
    replayed = train(settings)
    # Two passes, for two shapes, with dropout and without; the constraint; Muon
    assert len(recorded) == 2 * 2 * 2 + 1 + (optimiser == "muon")
    monkeypatch.setattr(cuda_graphs, "_has_room", lambda: False)
    for name, plain in train(settings).items():
        # The floor is for means that are zero but for rounding.
        assert (replayed[name] - plain).float().norm() < 0.05 * plain.float().norm() + 1e-6, name
