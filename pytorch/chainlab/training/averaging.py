"""The mean of the last epochs' weights, which is usually better than any one of them."""

import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.modules.batchnorm import _BatchNorm

from chainlab.training.checkpoint import load_checkpoint, save_checkpoint
from chainlab.training.directory import TrainingDirectory
from chainlab.training.distributed.group import Group
from chainlab.training.info import EpochSummary
from chainlab.training.task import Task

AVERAGED = "averaged.pt"
_MINIBATCHES_FOR_STATISTICS = 40

log = logging.getLogger(__name__)


@torch.no_grad()
def write_average(
    task: Task[Any, Any],
    group: Group,
    directory: TrainingDirectory,
    epochs: Sequence[EpochSummary],
    validate: Callable[[], float],
) -> None:
    """Of the means of the newest one, two, three ... of `epochs`, keep the best by `validate`."""
    model = task.model
    plan = task.training_plan(0)[:_MINIBATCHES_FOR_STATISTICS]
    batches = [task.load(selection, 0) for selection in plan]
    files = (directory.epoch_file(summary.epoch) for summary in reversed(epochs))
    paths = group.share([str(path) for path in files if path.exists()])
    means = [torch.zeros_like(parameter) for parameter in model.parameters()]
    best: dict[str, Any] = {}
    for count, path in enumerate(paths, 1):
        if group.is_leader:
            model.load_state_dict(load_checkpoint(Path(path))["state_dict"])
        for mean, parameter in zip(means, model.parameters(), strict=True):
            group.broadcast_(parameter)
            parameter.copy_(mean.lerp_(parameter, 1 / count))
        _recompute_statistics(task, batches)
        objf = validate()
        if not best or objf > best["objf"]:
            weights = {name: tensor.clone() for name, tensor in model.state_dict().items()}
            best = {"state_dict": weights, "objf": objf, "averaged_epochs": count}
    log.info(
        "the mean of the last %d epoch(s) is best: validation %.4f",
        best["averaged_epochs"],
        best["objf"],
    )
    if group.is_leader:
        last = {"epoch": epochs[-1].epoch, "learning_rate": epochs[-1].learning_rate}
        save_checkpoint(directory.path / AVERAGED, {**best, **last, "task": task.description})


def _recompute_statistics(task: Task[Any, Any], batches: Iterable[Any]) -> None:
    """Batch norm's statistics belong to the weights, and are not the mean of the old ones."""
    norms = {each: each.momentum for each in task.model.modules() if isinstance(each, _BatchNorm)}
    task.model.eval()  # no dropout and no augmentation, as in recognition
    for count, batch in enumerate(batches if norms else (), 1):
        for norm in norms:
            norm.train().momentum = 1 / count
        task.evaluate(batch)
    for norm, momentum in norms.items():
        norm.eval().momentum = momentum
