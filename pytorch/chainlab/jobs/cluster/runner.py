"""What runs on a node: a script that restores the submitter's world, and then this module."""

import os
import re
import shlex
import sys
import time
from pathlib import Path

from chainlab.jobs.cluster.record import JobRecord
from chainlab.jobs.cluster.result import OutputWatch, TaskResult
from chainlab.jobs.environment import portable_environment
from chainlab.jobs.orphans import SCHEDULERS
from chainlab.jobs.process import Supervisor, handling, pause
from chainlab.jobs.task import RunningTask


def job_script(record: JobRecord, task_variable: str, threads: int) -> str:
    """The bash script to submit.

    It carries the environment itself, since Grid Engine resets PATH and LD_LIBRARY_PATH whatever
    it is told. It is never stored in the work directory, where others might read secrets in it.
    """
    env = {"OMP_NUM_THREADS": str(threads), **portable_environment(os.environ)}
    number = f'"${task_variable}"'
    lines = [
        "#!/bin/bash",
        f"cd {_quote(Path.cwd())} || exit 1",
        f"exec >>{_quote(record.start_up_log(''))}{number} 2>&1",
        *(
            f"export {name}={_quote(value)}"
            for name, value in env.items()
            if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not name.startswith("SGE_")
        ),
        "if [ -f path.sh ]; then . ./path.sh; fi",
        f"exec {_quote(sys.executable)} -P -m {__name__} {_quote(record.folder)} {number}",
    ]
    return "\n".join(lines) + "\n"


def _quote(text: object) -> str:
    # sbatch refuses a script that has a carriage return before a line feed.
    return shlex.quote(str(text)).replace("\r", r"'$'\r''")


def run_task(record: JobRecord, number: int) -> int:
    """Run a task, passing the scheduler's signals on to it, and leave a result."""
    task = record.array.task(number)
    watch = OutputWatch(task)
    harmless = SCHEDULERS[record.scheduler].harmless_signals
    with Supervisor() as supervisor, handling(harmless, lambda _: None):
        running = RunningTask(task, supervisor, os.environ)
        began = time.monotonic()
        while (status := running.reap()) is None:
            pause(began)
        if status == 0 and supervisor.stop_signal:  # cancelled is cancelled, however politely
            status = 128 + supervisor.stop_signal
        TaskResult(status, watch.outputs()).write(record.result(number))
    # Never the task's own status: on 99 Grid Engine runs it again, and on 100 holds it for ever.
    return 1 if status else 0


if __name__ == "__main__":
    sys.exit(run_task(JobRecord.read(Path(sys.argv[1])), int(sys.argv[2])))
