"""Grid Engine, through qsub, qstat and qdel."""

import getpass
import signal
from collections.abc import Sequence
from typing import ClassVar
from xml.etree import ElementTree

from chainlab.jobs.cluster.scheduler import Phase, Scheduler, SchedulerError, TaskState


class GridEngine(Scheduler):
    name = "sge"
    task_variable = "SGE_TASK_ID"
    harmless_signals = (signal.SIGUSR1,)  # -notify sends it before a suspension
    requests: ClassVar = {
        "queue": "-q {}",
        "gpu": "-l gpu={}",
        "mem": "-l mem_free={}M",
        "threads": "-pe smp {}",
    }

    def submit(
        self, job: str, script: str, tasks: range, max_running: int | None, options: Sequence[str]
    ) -> None:
        self._call(
            "qsub",
            *("-N", job, "-t", f"{tasks[0]}-{tasks[-1]}"),
            *(("-tc", str(max_running)) if max_running else ()),
            *("-S", "/bin/bash"),  # the shebang line is ignored
            *("-C", ""),  # no line of the script is a directive
            # The script does both itself: qsub cannot take every character of a path.
            *("-wd", "/", "-o", "/dev/null", "-j", "y"),
            *("-r", "n"),
            "-notify",  # SIGUSR2 comes before SIGKILL
            *options,
            stdin=script,
        )

    def states(self, job: str) -> dict[int, TaskState]:
        # With the states named, since an sge_qstat file may hide some by default.
        listing = self._call("qstat", "-xml", "-g", "d", "-s", "prs", "-u", getpass.getuser())
        try:
            entries = ElementTree.fromstring(listing).iter("job_list")
        except ElementTree.ParseError as error:
            raise SchedulerError(f"cannot read what qstat printed: {error}") from error
        return {
            int(entry.findtext("tasks", "1")): _state(entry)
            for entry in entries
            if entry.findtext("JB_name") == job
        }

    def cancel(self, job: str) -> None:
        self._call("qdel", job)


def _state(entry: ElementTree.Element) -> TaskState:
    letters = entry.findtext("state", "")
    if "E" in letters:
        return TaskState(Phase.BROKEN, f"state {letters}")
    return TaskState(Phase.QUEUED if "q" in letters else Phase.RUNNING)
