"""Chooses the checkpoint that a training goes on from, and checks that it fits."""

import hashlib
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from chainlab.config.learning import learning_settings
from chainlab.config.loading import flatten
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError, InputError
from chainlab.training.checkpoint import Checkpoint, load_checkpoint
from chainlab.training.directory import TrainingDirectory, read_state
from chainlab.training.info import best_of
from chainlab.training.provenance import Provenance, path_identity
from chainlab.training.state import TrainingState
from chainlab.training.task import Task

_PLAN_SETTINGS = {
    f"train.{name}" for name in ("minibatch_size", "minibatch_seconds", "long_eg_frames", "seed")
}

_Comparison = Callable[[Checkpoint], dict[str, str]]

log = logging.getLogger(__name__)


def choose_start(
    directory: TrainingDirectory,
    named: Path | None,
    task: Task[Any, Any],
    config: Config,
    provenance: Provenance,
) -> tuple[Path | None, TrainingState]:
    """The checkpoint to load, if any, and the state to go on in."""
    path, changes_since = directory.newest_intact(), partial(_changes, config, provenance)
    if named and not (path and _continues(path, _identity(named, directory), changes_since)):
        path, state = _branch(directory, named, task, changes_since)
    elif path:
        checkpoint = load_checkpoint(path, verify=False)
        _check_fit(path, checkpoint, task)
        _check_settings(path, changes_since(checkpoint))
        state = TrainingState.from_plain(checkpoint["state"])
    else:
        return None, TrainingState()
    while (best := best_of(state.history)) and not directory.has_model_of(best):
        log.warning(
            "warning: the checkpoint of epoch %d is gone, so it is not the best", best.epoch
        )
        state.history.remove(best)
    return path, state


def _continues(newest: Path, identity: str, changes_since: _Comparison) -> bool:
    """A requeued job names the same checkpoint again, and must not lose what it has done since."""
    checkpoint = load_checkpoint(newest, verify=False)
    return checkpoint["state"]["branched_from"] == identity and not changes_since(checkpoint)


def _identity(named: Path, directory: TrainingDirectory) -> str:
    """One of our own goes by its name, since training on may prune or replace it."""
    if named.parent.resolve() == directory.path.resolve() or not named.is_file():
        return named.name
    with named.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _branch(
    directory: TrainingDirectory, named: Path, task: Task[Any, Any], changes_since: _Comparison
) -> tuple[Path, TrainingState]:
    checkpoint, state = load_checkpoint(named), read_state(named)
    _check_fit(named, checkpoint, task)
    state.branched_from = _identity(named, directory)
    path = directory.branch_from(named, state)
    if state.position and _PLAN_SETTINGS & changes_since(checkpoint).keys():
        log.info("the new settings give other minibatches, so epoch %d starts again", state.epoch)
        state.begin_epoch(state.epoch)
    return path, state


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


def _check_settings(path: Path, changes: dict[str, str]) -> None:
    if changes:
        raise ChainlabError(
            f"{path} was trained with other settings: {'; '.join(changes.values())}. Restore them, "
            f"train in a new directory, or go on with the new ones by --resume-from {path}"
        )


def _changes(config: Config, provenance: Provenance, checkpoint: Checkpoint) -> dict[str, str]:
    """A setting that is newer than the checkpoint was then what its default is."""
    stored, former = flatten(Config()) | checkpoint["config"], checkpoint.get("provenance")

    def has_only_moved(key: str) -> bool:
        if not (now := provenance["paths"].get(key)):
            return False
        if former:
            return bool(former["paths"].get(key) == now)
        # With no hashes stored, the old place is read. If it is gone, its content has moved.
        return str(stored[key]).startswith("/") and path_identity(stored[key]) in (now, None)

    changes = {
        key: f"{key} was {stored[key]} and is now {value}"
        for key, value in learning_settings(config).items()
        if stored[key] != value and not has_only_moved(key)
    }
    for key in ("loss.extra", "train.optimiser"):
        if former and former["paths"].get(key) != provenance["paths"].get(key):
            changes.setdefault(key, f"the code of {key} has changed")
    if former and former["code"] != provenance["code"]:
        changes.setdefault("model.network", f"the code of {config.model.network} has changed")
    return changes
