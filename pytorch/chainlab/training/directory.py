"""The checkpoints and info files of one training, of which rank 0 is the only writer."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from chainlab.bundle.manifest import BUNDLED_NETWORK
from chainlab.errors import ChainlabError, InputError
from chainlab.files.atomic import PARTIAL_SUFFIX
from chainlab.training.checkpoint import (
    Checkpoint,
    DamagedCheckpoint,
    load_checkpoint,
    save_checkpoint,
)
from chainlab.training.info import EpochSummary, best_of, write_info
from chainlab.training.state import TrainingState
from chainlab.training.writing import write_whole

BEST, FINAL = "best_model.pt", "final.pt"
"""Copies of epochs' checkpoints, which serve in their place if those are deleted or damaged."""
_BEST_INFO = "best-epoch-info"
_STEP = re.compile(r"step-(\d+)\.pt")
_RESUMABLE = re.compile(r"(epoch-\d+(-interrupted)?|step-\d+|best_model|final)\.pt")

log = logging.getLogger(__name__)


class TrainingDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path

    def epoch_file(self, epoch: int) -> Path:
        return self.path / f"epoch-{epoch}.pt"

    def newest_intact(self) -> Path | None:
        for path in self.path.glob(f".*{PARTIAL_SUFFIX}"):
            path.unlink(missing_ok=True)
        states = self._states()
        for path in sorted(states, key=lambda p: (states[p].place, _precedence(p)), reverse=True):
            try:
                checkpoint = load_checkpoint(path)
            except DamagedCheckpoint as error:
                log.warning("warning: %s; passing over it", error)
                continue
            if path.name not in (BEST, FINAL):
                return path
            original = self.epoch_file(checkpoint["epoch"])
            log.info("restoring %s from its copy, %s", original, path.name)
            _copy_if_intact(path, original)
            return original
        if self._resumable():
            raise ChainlabError(
                f"every checkpoint in {self.path} is damaged; move them away to start afresh"
            )
        return None

    def has_model_of(self, summary: EpochSummary) -> bool:
        return _find_model(self.path, summary) is not None

    def save_step(self, step: int, content: Checkpoint, keep_last: int) -> None:
        save_checkpoint(self._step_file(step), content)
        found = filter(None, (_STEP.fullmatch(path.name) for path in self.path.iterdir()))
        # Later ones are the damaged ones that a resume passed over, and must not count as kept.
        earlier = sorted((int(match[1]), match[0]) for match in found if int(match[1]) <= step)
        for _, name in earlier[:-keep_last]:
            (self.path / name).unlink()

    def save_interrupted(
        self, content: Checkpoint, summary: EpochSummary, history: Sequence[EpochSummary]
    ) -> Path:
        path = self.path / f"epoch-{summary.epoch}-interrupted.pt"
        save_checkpoint(path, content)
        write_info(_info_of(path), path, summary, best_of(history))
        return path

    def save_epoch(self, content: Checkpoint, history: Sequence[EpochSummary]) -> None:
        save_checkpoint(self.epoch_file(history[-1].epoch), content)
        self.publish(history)

    def publish(self, history: Sequence[EpochSummary]) -> None:
        """Write what follows from the epochs' checkpoints. A resume repeats it, after a crash."""
        if best := best_of(history):
            for number, summary in enumerate(history, start=1):
                model = self.epoch_file(summary.epoch)
                if number == len(history) or not _info_of(model).exists():
                    write_info(_info_of(model), model, summary, best_of(history[:number]))
            _copy_if_intact(self.epoch_file(best.epoch), self.path / BEST)
            write_info(self.path / _BEST_INFO, self.path / BEST, best, best)

    def publish_final(self, history: Sequence[EpochSummary]) -> None:
        if history:
            _copy_if_intact(self.epoch_file(history[-1].epoch), self.path / FINAL)

    def branch_from(self, source: Path, state: TrainingState) -> Path:
        """Set aside what came after `source`, and return the checkpoint to load.

        If it is from elsewhere, everything is set aside, and it is copied in with its best epoch.
        """
        if source.parent.samefile(self.path):
            self._set_aside([path for path, at in self._states().items() if at.place > state.place])
            return source
        self._set_aside(self._resumable())
        best = best_of(state.history)
        if best and (model := _find_model(source.parent, best)):
            _copy_if_intact(model, self.epoch_file(best.epoch))
        if state.is_summarised:
            copy = self.epoch_file(state.history[-1].epoch)
        else:
            copy = self._step_file(state.step)
        _copy_if_intact(source, copy)
        return copy

    def _set_aside(self, checkpoints: Sequence[Path]) -> None:
        if not checkpoints:
            return
        names = (self.path / f"superseded.{number}" for number in count(1))
        aside = next(name for name in names if not name.exists())
        aside.mkdir()
        for path in (*map(_info_of, checkpoints), *checkpoints):
            if path.exists():
                path.rename(aside / path.name)
        log.info("moved %d checkpoint(s) to %s", len(checkpoints), aside)

    def _step_file(self, step: int) -> Path:
        return self.path / f"step-{step}.pt"

    def _resumable(self) -> list[Path]:
        return [path for path in self.path.iterdir() if _RESUMABLE.fullmatch(path.name)]

    def _states(self) -> dict[Path, TrainingState]:
        states = {}
        for path in self._resumable():
            try:
                states[path] = read_state(path)
            except DamagedCheckpoint as error:
                log.warning("warning: %s; passing over it", error)
        return states


def checkpoint_at(path: Path) -> Path:
    """`path` is a checkpoint, a bundle, or a training directory, for its best model."""
    if not path.is_dir():
        return path
    return path / (BUNDLED_NETWORK if (path / BUNDLED_NETWORK).exists() else BEST)


def read_state(path: Path) -> TrainingState:
    checkpoint = load_checkpoint(path, verify=False)
    if "state" not in checkpoint:
        problem = "holds weights only. Start from them with train.init_from, in a new directory."
        raise InputError(path, problem)
    return TrainingState.from_plain(checkpoint["state"])


def _precedence(path: Path) -> tuple[bool, bool, str]:
    """Among checkpoints of one place, an interrupted one has the latest settings."""
    return "interrupted" in path.name, path.name not in (BEST, FINAL), path.name


def _find_model(folder: Path, summary: EpochSummary) -> Path | None:
    """The checkpoint of just this epoch, and not of the same epoch in another branch."""
    for path in (folder / f"epoch-{summary.epoch}.pt", folder / BEST):
        with suppress(InputError):
            # Not `==`, by which a NaN differs from itself.
            if repr(read_state(path).history[-1:]) == repr([summary]):
                return path
    return None


def _copy_if_intact(source: Path, target: Path) -> None:
    """A user may have deleted old epochs to make room; the copy made earlier then stays."""
    if source.exists():
        content = source.read_bytes()
        if not target.exists() or target.read_bytes() != content:
            try:
                load_checkpoint(source)
            except DamagedCheckpoint as error:
                log.warning("warning: %s; %s stays as it is", error, target)
            else:
                write_whole(target, content)


def _info_of(checkpoint: Path) -> Path:
    return checkpoint.with_name(
        _BEST_INFO if checkpoint.name == BEST else f"{checkpoint.stem}-info"
    )
