"""Works through items in the background, and gives the results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Loaded = TypeVar("Loaded")

_SPARE = 2


def prefetch(
    load: Callable[[Item], Loaded], items: Iterable[Item], threads: int = 1
) -> Generator[Loaded]:
    """As `map`, a few items ahead. An error is raised when its item's turn comes."""
    pool = ThreadPoolExecutor(threads, "prefetch")
    waiting: deque[Future[Loaded]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(load, item))
            if len(waiting) > threads + _SPARE:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
