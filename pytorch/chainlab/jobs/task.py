"""One task under way on this host, its log, and what we say when it fails."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.jobs.array import JobArray, Task
from chainlab.jobs.process import ProcessGroup, Supervisor, describe_status

_TAIL_LINES = 12
_TAIL_BYTES = 8192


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


class TaskError(ChainlabError):
    """A task did not succeed. `fate` completes the sentence "task 3 of 8 ..."."""

    def __init__(self, array: JobArray, number: int, fate: str) -> None:
        log = array.task(number).log
        subject = f"task {number} of {array.last}" if array.first < array.last else "the command"
        tail = log_tail(log)
        ending = f"The end of {log}:\n{tail}" if tail else f"It wrote nothing to {log}."
        super().__init__(f"{subject} {fate}. {ending}")


def log_tail(path: Path, lines: int = _TAIL_LINES) -> str:
    """The last lines of a log, indented; empty if there are none."""
    try:
        with path.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
            text = log.read().decode(errors="replace")
    except OSError:
        return ""
    return "\n".join(f"    {line}" for line in text.splitlines()[-lines:])


def _now() -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %Z")
