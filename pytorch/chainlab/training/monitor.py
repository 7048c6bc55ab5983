"""What a training shows while it runs: TensorBoard, the progress file, and a bar on a terminal."""

import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.progress import Progress as Bar

from chainlab.training.progress import Progress, clear_progress, write_progress
from chainlab.training.task import Task
from chainlab.training.tensorboard import TensorBoardLog
from chainlab.training.totals import Totals

_REFRESH_SECONDS = 1.0
_RESOLUTION = 1000


class Monitor:
    """Shows nothing: all ranks but the first have one of these."""

    def step(self, step: int, batch: Totals, running: Totals, rates: Mapping[str, float]) -> None:
        pass

    def validation(self, step: int, totals: Totals) -> None:
        pass

    def progress(self, fraction: float, label: str) -> None:
        pass

    def flush(self) -> None:
        """Call this before a checkpoint, since a resume does not log the steps before it again."""

    def close(self) -> None:
        pass


class LeaderMonitor(Monitor):
    """A full disk does not stop us here, as it may have room again by the next checkpoint."""

    def __init__(self, directory: Path, task: Task[Any, Any], steps_done: int) -> None:
        self._directory = directory
        self._task = task
        # Step 0 is the validation before training, which a new start repeats.
        self._tensorboard = TensorBoardLog(directory / "tensorboard", steps_done and steps_done + 1)
        self._bar = Bar(transient=True, disable=not sys.stdout.isatty())
        self._bar_task = self._bar.add_task("", total=1.0)
        self._shown_at = -_REFRESH_SECONDS
        self._bar.start()

    def step(self, step: int, batch: Totals, running: Totals, rates: Mapping[str, float]) -> None:
        (_, first), *others = rates.items()
        scalars = {"train/learning_rate": first}
        scalars |= {f"train/learning_rate_{group}": rate for group, rate in others}
        for kind, totals in (("batch", batch), ("running", running)):
            scalars |= {f"train/{kind}_{k}": v for k, v in self._task.scalars(totals).items()}
        self._tensorboard.add(step, scalars)

    def validation(self, step: int, totals: Totals) -> None:
        scalars = {
            f"validation/{name}": value for name, value in self._task.scalars(totals).items()
        }
        for name, parameter in self._task.model.named_parameters():
            scalars[f"parameter_norm/{name}"] = parameter.detach().norm().item()
        self._tensorboard.add(step, {**scalars, **self._task.media()})

    def progress(self, fraction: float, label: str) -> None:
        if time.monotonic() - self._shown_at >= _REFRESH_SECONDS:
            self._shown_at = time.monotonic()
            self._bar.update(self._bar_task, completed=fraction, description=label)
            progress = Progress(int(fraction * _RESOLUTION), _RESOLUTION, label)
            with suppress(OSError):
                write_progress(self._directory, progress)

    def flush(self) -> None:
        self._tensorboard.flush()

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
        self._tensorboard.close()
        clear_progress(self._directory)
