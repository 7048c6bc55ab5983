"""What a training shows while it runs: TensorBoard, the progress file, and a bar on a terminal."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

from rich.progress import Progress as Bar
from torch import nn

from chainlab.training.progress import Progress, clear_progress, write_progress
from chainlab.training.totals import Totals

_REFRESH_SECONDS = 1.0
_RESOLUTION = 1000


class Monitor:
    """Shows nothing: all ranks but the first have one of these."""

    def step(self, step: int, batch: Totals, running: Totals, learning_rate: float) -> None:
        pass

    def validation(self, step: int, totals: Totals, model: nn.Module) -> None:
        pass

    def progress(self, fraction: float, label: str) -> None:
        pass

    def close(self) -> None:
        pass


class LeaderMonitor(Monitor):
    def __init__(self, directory: Path, metric_names: Sequence[str], first_step: int) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self._directory = directory
        self._metric_names = metric_names
        # Steps that a killed run logged after its last checkpoint are about to be run again.
        self._board = SummaryWriter(
            directory / "tensorboard", purge_step=first_step + 1, flush_secs=10
        )
        self._bar = Bar(transient=True, disable=not sys.stdout.isatty())
        self._bar_task = self._bar.add_task("", total=1.0)
        self._shown_at = -_REFRESH_SECONDS
        self._bar.start()

    def step(self, step: int, batch: Totals, running: Totals, learning_rate: float) -> None:
        for name in self._metric_names:
            self._board.add_scalar(f"train/batch_{name}", batch.mean(name), step)
            self._board.add_scalar(f"train/running_{name}", running.mean(name), step)
        self._board.add_scalar("train/learning_rate", learning_rate, step)

    def validation(self, step: int, totals: Totals, model: nn.Module) -> None:
        for name in self._metric_names:
            self._board.add_scalar(f"validation/{name}", totals.mean(name), step)
        for name, parameter in model.named_parameters():
            self._board.add_scalar(f"parameter_norm/{name}", parameter.detach().norm(), step)

    def progress(self, fraction: float, label: str) -> None:
        if time.monotonic() - self._shown_at >= _REFRESH_SECONDS:
            self._shown_at = time.monotonic()
            self._bar.update(self._bar_task, completed=fraction, description=label)
            write_progress(
                self._directory, Progress(int(fraction * _RESOLUTION), _RESOLUTION, label)
            )

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
        self._board.close()
        clear_progress(self._directory)
