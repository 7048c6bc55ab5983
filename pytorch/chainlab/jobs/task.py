"""One task under way on this host, and its log."""

import os
import time
from collections.abc import Mapping

from chainlab.jobs.array import Task
from chainlab.jobs.process import ProcessGroup, Supervisor, describe_status


class RunningTask:
    """Starts a task. Its log opens with the command, host and time, and ends with the status."""

    def __init__(self, task: Task, supervisor: Supervisor, env: Mapping[str, str]) -> None:
        self.task = task
        self._supervisor = supervisor
        self._began = time.monotonic()
        task.log.parent.mkdir(parents=True, exist_ok=True)
        task.log.write_bytes(b"")
        self._note(task.command)
        self._note(f"Started on {os.uname().nodename} at {_now()}")
        with task.log.open("ab") as log:
            argv = ["bash", "-o", "pipefail", "-c", task.command]
            self._group = supervisor.adopt(ProcessGroup(argv, env=env, stdout=log, stderr=log))

    def reap(self) -> int | None:
        """If the task has ended, close its log and return its status. Do not call it again then."""
        status = self._group.poll()
        if status is not None:
            self._supervisor.release(self._group)
            seconds = time.monotonic() - self._began
            self._note(f"Ended with {describe_status(status)} at {_now()}, after {seconds:.1f} s")
        return status

    def _note(self, text: str) -> None:
        with self.task.log.open("ab") as log:
            log.writelines(os.fsencode(f"# {line}\n") for line in text.split("\n"))


def _now() -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %Z")
