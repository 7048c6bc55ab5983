"""Loads a task's minibatches in order, in worker processes if there are any."""

import os
import signal
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from chainlab.errors import ChainlabError
from chainlab.jobs.process import STOP_SIGNALS, die_with_parent
from chainlab.kernels.cores import usable_cores
from chainlab.training.task import Task

_WORKERS_FOR_A_GPU = 4


class Loader:
    """A minibatch depends only on its selection and its epoch, so workers change no result."""

    def __init__(self, task: Task[Any, Any], workers: int | None, device: torch.device) -> None:
        """By default only a GPU gets `workers`. On a CPU they would take the trainer's cores."""
        has_gpu = device.type == "cuda"
        if workers is None:
            workers = min(_WORKERS_FOR_A_GPU, usable_cores()) if has_gpu else 0
        self._requests = _Requests()
        self._loader = DataLoader(
            _Minibatches(task),
            batch_size=None,
            sampler=self._requests,
            collate_fn=lambda batch: batch,
            num_workers=workers,
            persistent_workers=workers > 0,
            multiprocessing_context="fork" if workers else None,  # a task need not be pickled
            worker_init_fn=partial(_start_worker, os.getpid()),
            pin_memory=has_gpu,
            generator=torch.Generator(),  # or it would draw from the network's
        )

    def load(self, selections: Iterable[Any], epoch: int) -> Iterator[Any]:
        """This ends any earlier call's iterator."""
        self._requests.pending = ((selection, epoch) for selection in selections)
        # Workers inherit the mask. A scheduler signals them too, but the trainer says when to stop.
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            batches = iter(self._loader)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
        for batch in batches:
            if isinstance(batch, ChainlabError):
                raise batch
            yield batch

    def close(self) -> None:
        if (workers := self._loader._iterator) is not None:
            workers._shutdown_workers()  # type: ignore[attr-defined]


class _Requests:
    pending: Iterator[tuple[Any, int]]

    def __iter__(self) -> Iterator[tuple[Any, int]]:
        return self.pending


class _Minibatches(Dataset[Any]):
    def __init__(self, task: Task[Any, Any]) -> None:
        self._task = task

    def __getitem__(self, request: tuple[Any, int]) -> Any:
        try:
            return self._task.load(*request)
        except ChainlabError as error:  # if raised, it would come back within a traceback
            return error


def _start_worker(trainer: int, _: int) -> None:
    die_with_parent(trainer)  # it holds the trainer's sockets, by which other ranks see a death
