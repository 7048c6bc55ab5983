import math
from types import SimpleNamespace

import pytest

from chainlab.config.training import TrainConfig
from chainlab.training.epoch_schedule import EpochSchedule
from chainlab.training.info import best_of
from chainlab.training.state import TrainingState
from chainlab.training.task import Phase


def schedule(*phases, **settings):
    task = SimpleNamespace(phases=phases, parameter_groups=lambda: ["model"])
    return EpochSchedule.of(task, TrainConfig(**settings), world_size=1)


def test_progress_runs_over_the_whole_of_training():
    assert schedule(epochs=4).progress(1, 0.5) == 0.375
    assert schedule(Phase(10, {}), Phase(40, {})).progress(1, 0.5) == 0.6


def test_warm_up_happens_once_in_passes_and_again_in_each_phase():
    state = TrainingState(epoch=1, position=1, step=11)
    settings = {"learning_rate": 1, "lr_schedule": "epoch", "lr_decay": 0.5, "warmup_steps": 7}
    assert schedule(**settings).rates(state, 0.1) == {"model": 0.5}
    phases = (Phase(10, {"a": 1}), Phase(10, {"a": 0.4, "b": 0.8}))
    assert schedule(*phases, **settings).rates(state, 0.1) == pytest.approx({"a": 0.1, "b": 0.2})


def test_an_epoch_without_a_validation_objective_is_best_only_if_none_has_one():
    nan = math.nan
    epochs = [SimpleNamespace(validation_objf=objf) for objf in (nan, nan, -2, -1, -3)]
    assert best_of(epochs) is epochs[3] and best_of(epochs[:2]) is epochs[1]
