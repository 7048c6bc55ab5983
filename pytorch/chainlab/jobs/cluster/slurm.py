"""Slurm, through sbatch, squeue and scancel."""

import os
import re
from collections.abc import Sequence
from typing import ClassVar

from chainlab.jobs.cluster.scheduler import Phase, Scheduler, TaskState

_CLUSTERS = re.compile(r"(?<!\S)(?:-M ?|--clusters?[= ])(\S+)")
_PHASES = {
    "PENDING": Phase.QUEUED,
    "COMPLETED": Phase.GONE,
    **dict.fromkeys(("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED"), Phase.ABORTED),
    **dict.fromkeys(("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"), Phase.ABORTED),
}


class Slurm(Scheduler):
    name = "slurm"
    task_variable = "SLURM_ARRAY_TASK_ID"
    requests: ClassVar = {
        "queue": "--partition={}",
        "gpu": "--gres=gpu:{}",
        "mem": "--mem={}M",
        "threads": "--cpus-per-task={}",
    }

    def submit(
        self, job: str, script: str, tasks: range, max_running: int | None, options: Sequence[str]
    ) -> None:
        self._call(
            "sbatch",
            f"--job-name={job}",
            f"--array={tasks[0]}-{tasks[-1]}" + (f"%{max_running}" if max_running else ""),
            *("--chdir=/", "--output=/dev/null", "--no-requeue"),
            *options,
            stdin=script,
        )

    def states(self, job: str) -> dict[int, TaskState]:
        listing = self._call(
            "squeue",
            *("--noheader", "--array", "--all", "--states=all", "--format=%K %T"),
            *(f"--user={os.getuid()}", f"--name={job}", *self._where),
        )
        states = {}
        for line in listing.splitlines():
            number, _, state = line.strip().partition(" ")
            if number.isdecimal():
                states[int(number)] = TaskState(_PHASES.get(state, Phase.RUNNING), f"state {state}")
        return states

    def cancel(self, job: str) -> None:
        self._call("scancel", f"--user={os.getuid()}", f"--name={job}", *self._where)

    def clusters(self, options: Sequence[str]) -> str | None:
        named: list[str] = _CLUSTERS.findall(" ".join(options))
        return named[-1] if named else os.environ.get("SBATCH_CLUSTERS") or None

    @property
    def _where(self) -> list[str]:
        return [f"--clusters={self._clusters}"] if self._clusters else []
