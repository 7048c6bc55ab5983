"""Runs work on torch's own OpenMP threads.

After each of torch's parallel operations, those threads spin for a while in wait for the
next. Threads of our own would have to share the cores with them just when the loss begins.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

_Job = TypeVar("_Job")
_Body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
# Looked up through torch's extension module, this is the runtime that torch is linked to. LLVM's
# and Intel's runtimes have GNU's entry point too.
_parallel = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)


def run_in_threads(
    jobs: Sequence[_Job], worker: Callable[[Iterator[_Job]], None], limit: int
) -> None:
    """Call `worker` in up to `limit` threads, which all draw from one iterator over `jobs`."""
    queue = iter(jobs)
    threads = torch.get_num_threads()
    workers = min(threads, limit, len(jobs))
    if workers == 1 or _parallel is None:
        worker(queue)
        return

    slots = iter(range(workers))
    errors: list[BaseException] = []

    def run_worker(_: object) -> None:
        try:
            if next(slots, None) is not None:
                worker(queue)
        except BaseException as error:  # ctypes would print it and carry on.
            errors.append(error)

    # All threads are called even for fewer workers, or OpenMP would end the spare threads.
    _parallel(_Body(run_worker), None, threads, 0)
    if errors:
        raise errors[0]
