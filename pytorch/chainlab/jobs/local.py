"""Runs an array job on this host."""

import signal
import time
from collections import deque

from chainlab.jobs.array import JobArray, Resources
from chainlab.jobs.environment import local_run_environment
from chainlab.jobs.host import usable_cores
from chainlab.jobs.process import Supervisor, describe_status, is_orderly_stop, pause
from chainlab.jobs.task import RunningTask, TaskError


def run_locally(array: JobArray, resources: Resources) -> int:
    """Return 0, or 128 + N if signal N stopped us. Raise TaskError for the first task to fail."""
    waiting = deque(array.tasks())
    cores = usable_cores()
    slots = min(len(waiting), resources.max_running or max(1, cores // (resources.threads or 1)))
    env = local_run_environment(resources.threads or max(1, cores // slots))
    running: list[RunningTask] = []
    failure: TaskError | None = None

    with Supervisor() as supervisor:
        last_start = time.monotonic()
        while running or (waiting and not failure and not supervisor.stop_signal):
            while waiting and len(running) < slots and not failure and not supervisor.stop_signal:
                running.append(RunningTask(waiting.popleft(), supervisor, env))
                last_start = time.monotonic()
            pause(last_start)
            for started in list(running):
                if (status := started.reap()) is None:
                    continue
                running.remove(started)
                if status and not failure and not supervisor.stop_signal:
                    fate = f"failed with {describe_status(status)}"
                    failure = TaskError(array, started.task.number, fate)
                    # After an orderly stop of one rank, the others are saving a checkpoint.
                    if not is_orderly_stop(status):
                        supervisor.send(signal.SIGTERM)

    if failure:
        raise failure
    return 128 + supervisor.stop_signal if supervisor.stop_signal else 0
