"""Ending a submitted job for certain."""

import time
from collections.abc import Callable
from contextlib import suppress

from chainlab.errors import ChainlabError
from chainlab.jobs.cluster.scheduler import Scheduler, SchedulerError

_LONGEST_WAIT_SECONDS = 600.0


def cancel_and_wait(
    scheduler: Scheduler, job: str, impatient: Callable[[], bool] = lambda: False
) -> None:
    """Return once no task of `job` can write anything more. Raise if that cannot be confirmed."""
    began = time.monotonic()
    accepted = False
    while any(state.in_queue for state in scheduler.states(job).values()):
        waited = time.monotonic() - began
        if not accepted:
            with suppress(SchedulerError):  # it may have just ended; the next look will tell
                scheduler.cancel(job)
                accepted = True
        if waited > _LONGEST_WAIT_SECONDS or impatient():
            raise ChainlabError(f"job {job} was told to end, but is still in the queue")
        time.sleep(min(0.2 + waited / 10, 5.0))
