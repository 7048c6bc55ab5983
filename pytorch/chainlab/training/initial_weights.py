"""`train.init_from`: a new training starts from those of another model's weights that fit."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import Tensor

from chainlab.bundle.manifest import MANIFEST
from chainlab.errors import InputError
from chainlab.training.checkpoint import Checkpoint, load_checkpoint
from chainlab.training.task import Task

_FEW_WEIGHTS = 0.25

log = logging.getLogger(__name__)


def load_initial_weights(task: Task[Any, Any], path: Path, sample_rate: int) -> None:
    """Take the tensors whose names and shapes agree, but no outputs that meant something else."""
    checkpoint, own = load_checkpoint(path), task.model.state_dict()
    stored = checkpoint["state_dict"].items()
    matching = {name: t for name, t in stored if name in own and own[name].shape == t.shape}
    if difference := _difference(task, checkpoint, path, sample_rate):
        outputs = task.output_weights()
        matching = {name: tensor for name, tensor in matching.items() if name not in outputs}
        outcome = "the output layers start afresh" if outputs else "it may be a poor start"
        log.warning("warning: train.init_from: %s has %s, so %s", path, difference, outcome)
    if not matching.keys() & dict(task.model.named_parameters()).keys():
        raise InputError(path, "shares no weights with this network; check the model settings")
    share = sum(map(Tensor.numel, matching.values())) / sum(map(Tensor.numel, own.values()))
    if share < _FEW_WEIGHTS:
        problem = f"{path} gives only {share:.0%} of this network's weights"
        log.warning("warning: train.init_from: %s; set the sizes that it was trained with", problem)
    task.model.load_state_dict(matching, strict=False)
    fresh = ", ".join(sorted(own.keys() - matching.keys())) or "none"
    log.info(
        "starting from the weights of %s; those that do not fit and start afresh: %s", path, fresh
    )


def _difference(task: Task[Any, Any], checkpoint: Checkpoint, path: Path, rate: int) -> str | None:
    if checkpoint.get("data_fingerprint") == task.data_fingerprint:
        return None
    differences = [task.other_outputs(checkpoint["task"], path)]
    if (theirs := _sample_rate(checkpoint, path)) not in (None, rate):
        differences.append(f"a sample rate of {theirs} Hz, where features.sample_rate is {rate}")
    return " and ".join(filter(None, differences)) or None


def _sample_rate(checkpoint: Checkpoint, path: Path) -> object:
    """A bundle's network has no config, but a manifest beside it."""
    if "config" in checkpoint:
        return checkpoint["config"]["features.sample_rate"]
    with suppress(OSError, ValueError, KeyError):
        return json.loads(path.with_name(MANIFEST).read_bytes())["sample_rate"]
    return checkpoint["task"].get("sample_rate")
