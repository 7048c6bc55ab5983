"""Starts the ranks of a training on this host, and sees them to their end."""

import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from chainlab.jobs.environment import local_run_environment
from chainlab.jobs.failures import Failure, Failures, Kind
from chainlab.jobs.process import ProcessGroup, Supervisor, pause
from chainlab.kernels.cores import usable_cores

_TRACEBACK_LINES = 40


def launch_local(argv: Sequence[str], world_size: int, log_dir: Path) -> int:
    """Run `argv` once for each rank, and return the status that the launcher should exit with.

    Rank 0 keeps our standard output. All else goes to files in `log_dir`, so that after a
    crash we can show the error that matters, without those of the ranks that it left stranded.
    """
    log_dir.mkdir(parents=True, exist_ok=True)
    env = local_run_environment(max(1, usable_cores() // world_size))
    env["CHAINLAB_WORLD_SIZE"] = str(world_size)
    # A launcher whose ranks are about to be refused must not overwrite a live run's files.
    logs = [log_dir / f"worker.{rank}.{os.getpid()}.log" for rank in range(world_size)]
    failures = Failures()

    with Supervisor() as supervisor:
        workers = {}
        for rank, log in enumerate(logs):
            with log.open("wb") as output:
                worker = ProcessGroup(
                    argv,
                    env={**env, "CHAINLAB_RANK": str(rank)},
                    stdout=output if rank else None,
                    stderr=output,
                )
            workers[rank] = supervisor.adopt(worker)
        began = time.monotonic()
        while workers:
            pause(began)
            for rank, worker in list(workers.items()):
                if (status := worker.poll()) is not None:
                    del workers[rank]
                if status:
                    failures.add(Failure.from_status(f"rank {rank}", status, logs[rank]))
            failures.end_the_rest_when_due(supervisor)

    root_cause = failures.root_cause(asked_to_stop=False)
    if root_cause and root_cause.kind != Kind.ORDERLY_STOP:
        print(f"chainlab: error: {root_cause.report(_TRACEBACK_LINES)}", file=sys.stderr)
    else:
        sys.stderr.write(logs[0].read_text(errors="replace"))
        for log in logs:
            log.unlink()
    return root_cause.status if root_cause else 0
