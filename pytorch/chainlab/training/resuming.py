"""Chooses the checkpoint that a training goes on from, and checks that it fits."""

import hashlib
import logging
from pathlib import Path
from typing import Any

from torch import nn

from chainlab.config.learning import learning_settings
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError, InputError
from chainlab.training.checkpoint import Checkpoint, load_checkpoint
from chainlab.training.directory import TrainingDirectory
from chainlab.training.info import best_of
from chainlab.training.state import TrainingState
from chainlab.training.task import Task

log = logging.getLogger(__name__)


def choose_start(
    directory: TrainingDirectory, named: Path | None, task: Task[Any, Any], config: Config
) -> tuple[Path | None, str | None]:
    """The checkpoint to load, if any, and the digest of the named one that the run descends from.

    A requeued job names the same checkpoint again, and must not lose what it has done since.
    """
    newest = directory.newest_sound()
    latest = load_checkpoint(newest, verify=False) if newest else None
    if named is None:
        if newest and latest:
            _check_fit(newest, latest, task)
            _check_settings(newest, latest, config)
        return newest, latest["state"]["branched_from"] if latest else None

    checkpoint = load_checkpoint(named)
    if "state" not in checkpoint:
        raise InputError(named, "holds weights only; start from them with train.init_from")
    digest = hashlib.sha256(named.read_bytes()).hexdigest()
    if latest and latest["state"]["branched_from"] == digest and not _changes(latest, config):
        return newest, digest
    _check_fit(named, checkpoint, task)
    history = TrainingState.from_plain(checkpoint["state"]).history
    directory.branch_from(named, checkpoint, best_of(history))
    return named, digest


def load_matching_weights(model: nn.Module, path: Path) -> None:
    """Take the tensors whose names and shapes agree, so that the tree may be another."""
    own, stored = model.state_dict(), load_checkpoint(path)["state_dict"]
    matching = {name: t for name, t in stored.items() if name in own and own[name].shape == t.shape}
    if not matching.keys() & dict(model.named_parameters()).keys():
        raise InputError(path, "shares no weights with this network; check the model settings")
    model.load_state_dict(matching, strict=False)
    fresh = ", ".join(sorted(own.keys() - matching.keys())) or "none"
    log.info(
        "starting from the weights of %s; those that do not fit and start afresh: %s", path, fresh
    )


def _check_fit(path: Path, checkpoint: Checkpoint, task: Task[Any, Any]) -> None:
    shapes = {name: tensor.shape for name, tensor in checkpoint["state_dict"].items()}
    if shapes != {name: tensor.shape for name, tensor in task.model.state_dict().items()}:
        difference = "another network"
    elif checkpoint["data_fingerprint"] != task.data_fingerprint:
        difference = "other training data"
    else:
        return
    problem = f"was trained with {difference}. Train in a new directory"
    raise InputError(path, f"{problem}, with train.init_from to start from its weights.")


def _check_settings(path: Path, checkpoint: Checkpoint, config: Config) -> None:
    if changes := _changes(checkpoint, config):
        raise ChainlabError(
            f"{path} was trained with other settings: {'; '.join(changes)}. Restore them, train "
            f"in a new directory, or go on with the new ones by --resume-from {path}"
        )


def _changes(checkpoint: Checkpoint, config: Config) -> list[str]:
    stored = checkpoint["config"]
    return [
        f"{key} was {stored[key]} and is now {value}"
        for key, value in learning_settings(config).items()
        if stored.get(key, value) != value
    ]
