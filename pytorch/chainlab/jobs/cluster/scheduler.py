"""What we need of a scheduler. Jobs go by a unique name, which is on record before they exist."""

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import ClassVar, NamedTuple, Self

from chainlab.errors import ChainlabError
from chainlab.jobs.environment import portable_environment

_COMMAND_SECONDS = 120
_FILTERS = ("SQUEUE_", "SCANCEL_")
"""The user's own defaults for these commands could hide our jobs from them."""


class SchedulerError(ChainlabError):
    """A scheduler's command is missing, failed, or did not answer."""


class Phase(Enum):
    QUEUED = auto()
    RUNNING = auto()
    BROKEN = auto()  # it will never run, but stays in the queue
    ABORTED = auto()  # it has ended, and the scheduler knows that it ended badly
    GONE = auto()


class TaskState(NamedTuple):
    phase: Phase
    detail: str = ""

    @property
    def in_queue(self) -> bool:
        return self.phase not in (Phase.ABORTED, Phase.GONE)


class Scheduler(ABC):
    name: ClassVar[str]
    task_variable: ClassVar[str]
    # How to ask for a "queue", "gpu", "mem" and "threads", where {} stands for the name or amount.
    requests: ClassVar[dict[str, str]]

    harmless_signals: ClassVar[tuple[int, ...]] = ()
    """Those that it sends to a task that is to go on."""

    def __init__(self, clusters: str | None = None) -> None:
        """`clusters` is where its jobs are, if that is not the local cluster."""
        self._clusters = clusters

    def clusters(self, options: Sequence[str]) -> str | None:
        """Where a job with these options will go, if elsewhere."""
        return None

    def at(self, clusters: str | None) -> Self:
        return type(self)(clusters) if clusters else self

    @abstractmethod
    def submit(
        self, job: str, script: str, tasks: range, max_running: int | None, options: Sequence[str]
    ) -> None:
        """Queue a bash script as an array job."""

    @abstractmethod
    def states(self, job: str) -> dict[int, TaskState]:
        """The tasks that the scheduler still knows, by number."""

    @abstractmethod
    def cancel(self, job: str) -> None:
        """Ask for all tasks to end. They get a signal first, and some time to save their state."""

    def _call(self, *argv: str, stdin: str = "") -> str:
        env = portable_environment(os.environ)
        try:
            result = subprocess.run(
                argv,
                input=os.fsencode(stdin),
                env={k: v for k, v in env.items() if not k.startswith(_FILTERS)},
                capture_output=True,
                timeout=_COMMAND_SECONDS,
                start_new_session=True,  # Ctrl-C must not cut a submission or cancellation short
            )
        except FileNotFoundError:
            raise SchedulerError(
                f"{argv[0]} is not on PATH, but --scheduler {self.name} needs it. "
                "Run on one of the cluster's submit hosts, or change cmd.sh."
            ) from None
        except subprocess.TimeoutExpired:
            raise SchedulerError(f"{argv[0]} gave no answer in {_COMMAND_SECONDS} s") from None
        if result.returncode:
            complaint = (result.stderr or result.stdout).decode(errors="replace").strip()
            raise SchedulerError(f"`{' '.join(argv)}` failed:\n{complaint}")
        return result.stdout.decode(errors="replace")
