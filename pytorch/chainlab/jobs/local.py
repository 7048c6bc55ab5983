"""Runs an array job on this host."""

import time
from collections import deque

from chainlab.errors import ChainlabError
from chainlab.jobs.array import JobArray, Resources
from chainlab.jobs.environment import local_run_environment
from chainlab.jobs.failures import Failure, Failures
from chainlab.jobs.process import Supervisor, pause
from chainlab.jobs.task import RunningTask
from chainlab.kernels.cores import usable_cores


def run_locally(array: JobArray, resources: Resources) -> int:
    """Return 0, or 128 + N if signal N stopped us. A failed task ends the rest, and raises."""
    waiting = deque(array.tasks())
    cores = usable_cores()
    slots = min(len(waiting), resources.max_running or max(1, cores // (resources.threads or 1)))
    env = local_run_environment(resources.threads or max(1, cores // slots))
    running: list[RunningTask] = []
    failures = Failures()
    last_start = time.monotonic()

    with Supervisor() as supervisor:
        while running or waiting:
            if failures or supervisor.stop_signal:
                waiting.clear()
            while waiting and len(running) < slots:
                running.append(RunningTask(waiting.popleft(), supervisor, env))
                last_start = time.monotonic()
            pause(last_start)
            for started in list(running):
                if (status := started.reap()) is not None:
                    running.remove(started)
                if status:
                    title = array.title(started.task.number)
                    failures.add(Failure.from_status(title, status, started.task.log))
            failures.end_the_rest_when_due(supervisor)

    if root_cause := failures.root_cause(asked_to_stop=supervisor.stop_signal is not None):
        raise ChainlabError(root_cause.report())
    return 128 + supervisor.stop_signal if supervisor.stop_signal else 0
