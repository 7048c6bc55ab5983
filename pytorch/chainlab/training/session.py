"""All that surrounds the loop in one process: its group, its log, its allocator."""

import ctypes
import logging
import os
import socket
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from chainlab.config.schema import Config
from chainlab.kernels.cores import usable_cores
from chainlab.lfmmi.self_check import FallbackWarning
from chainlab.training.distributed.group import Group, join_group
from chainlab.training.distributed.placement import Placement
from chainlab.training.loop import Trainer
from chainlab.training.schedule import seed_generators
from chainlab.training.stopping import StopRequest
from chainlab.training.task import Task

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4

log = logging.getLogger(__name__)


def train(
    make_task: Callable[[Group], Task[Any, Any]],
    config: Config,
    directory: Path,
    placement: Placement | None,
    stop: StopRequest,
    resume_from: Path | None = None,
) -> None:
    settings = config.train
    (directory / "log").mkdir(parents=True, exist_ok=True)
    keep_freed_memory()
    if "OMP_NUM_THREADS" not in os.environ:  # torch knows of no quotas or slots
        torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))
    limits = (settings.timeout, settings.join_timeout)
    with (
        join_group(
            placement, directory, settings.device, *limits, lambda: bool(stop.signum)
        ) as group,
        _logging_to(directory / "log" / f"train.{group.rank}.log", group.is_leader),
        _logging_fallbacks(),
    ):
        log.info(
            "rank %d of %d, on %s (%s, %d thread(s))",
            *(group.rank, group.world_size, socket.gethostname(), group.device),
            torch.get_num_threads(),
        )
        seed_generators(settings.seed)
        Trainer(make_task(group), config, group, directory, stop).run(resume_from)


def keep_freed_memory() -> None:
    """glibc hands large blocks back at once, so every step would fault its tensors in afresh."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


class _Terminal(logging.Handler):
    """Prints through the current `sys.stdout`, which a progress bar replaces while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(record.getMessage(), file=sys.stdout, flush=True)
        except OSError:
            self.setLevel(logging.CRITICAL)  # a closed terminal must not cost the checkpoint


class _LogFile(logging.FileHandler):
    """On a full disk, lines are lost quietly: the next checkpoint's error is the one to read."""

    def handleError(self, record: logging.LogRecord) -> None:
        if not isinstance(sys.exception(), OSError):
            super().handleError(record)

    def close(self) -> None:
        with suppress(OSError):
            super().close()


@contextmanager
def _logging_to(path: Path, is_leader: bool) -> Iterator[None]:
    file = _LogFile(path, encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handlers = [file, _Terminal(logging.INFO)] if is_leader else [file]
    logger = logging.getLogger("chainlab")
    logger.setLevel(logging.DEBUG)
    for handler in handlers:
        logger.addHandler(handler)
    try:
        yield
    except Exception as error:
        log.debug("ended: %s", error)
        raise
    finally:
        for handler in handlers:
            logger.removeHandler(handler)
            handler.close()


@contextmanager
def _logging_fallbacks() -> Iterator[None]:
    """A recipe shows the log's warnings, but not what a job prints."""
    show = warnings.showwarning

    def log_or_show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if issubclass(category, FallbackWarning):
            log.warning("warning: %s", message)
        else:
            show(message, category, *place)

    with warnings.catch_warnings():
        warnings.showwarning = log_or_show  # type: ignore[assignment]
        yield
