"""Starts the ranks of a training on this host, by the agent that `torchrun` uses."""

import logging
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from torch.distributed import HashStore  # type: ignore[attr-defined]
from torch.distributed.elastic.agent.server.api import RunResult, WorkerSpec
from torch.distributed.elastic.agent.server.local_elastic_agent import LocalElasticAgent
from torch.distributed.elastic.multiprocessing import DefaultLogsSpecs, LogsDest
from torch.distributed.elastic.rendezvous import RendezvousInfo, RendezvousStoreInfo
from torch.distributed.elastic.rendezvous.static_tcp_rendezvous import StaticTCPRendezvous

from chainlab.jobs.environment import LAUNCHER, LOCAL_RUN, local_run_environment
from chainlab.jobs.failures import Failure, Kind
from chainlab.jobs.process import STOP_SIGNALS, handling
from chainlab.kernels.cores import usable_cores
from chainlab.training.distributed.addresses import LOOPBACK

_TRACEBACK_LINES = 40
_POLL_SECONDS = 0.05


def launch_local(argv: Sequence[str], world_size: int, log_dir: Path) -> int:
    """Run `argv` once for each rank, and return the status that the launcher should exit with.

    Standard error goes to files in `log_dir`, so that after a crash we can show the error that
    matters, without those of the ranks that it left stranded.
    """
    log_dir.mkdir(parents=True, exist_ok=True)
    env = local_run_environment(max(1, usable_cores() // world_size))
    os.environ.update(env | {LAUNCHER: str(os.getpid())})
    # A launcher whose ranks are about to be refused must not overwrite a live run's files.
    logs = [log_dir / f"worker.{rank}.{os.getpid()}.log" for rank in range(world_size)]
    rendezvous = _OnlyAgent(LOOPBACK, 0, 0, 1, env[LOCAL_RUN], 0)
    spec = WorkerSpec(
        "rank", world_size, rendezvous, entrypoint=argv[0], args=tuple(argv[1:]), max_restarts=0
    )
    logging.getLogger("torch.distributed.elastic").setLevel(logging.CRITICAL)
    result = _run_passing_on_signals(LocalElasticAgent(spec, _ErrorLogs(logs)))

    cause = None
    for rank, failure in islice(result.failures.items(), 1):  # the agent ended the later ones
        status = failure.exitcode if failure.exitcode > 0 else 128 - failure.exitcode
        cause = Failure.from_status(f"rank {rank}", status, logs[rank])
    if cause and cause.kind != Kind.ORDERLY_STOP:
        print(f"chainlab: error: {cause.report(_TRACEBACK_LINES)}", file=sys.stderr)
    else:
        sys.stderr.write(logs[0].read_text(errors="replace"))
        for log in logs:
            log.unlink()
    return cause.status if cause else 0


def _run_passing_on_signals(agent: LocalElasticAgent) -> RunResult:
    """In the main thread, the agent would give the ranks only 30 s to write their checkpoint."""
    signals: list[int] = []
    with handling(STOP_SIGNALS, signals.append), ThreadPoolExecutor(1) as thread:
        running = thread.submit(agent.run)
        while not wait([running], _POLL_SECONDS).done:
            pids = [worker.id for worker in agent.get_worker_group().workers]
            while signals and all(pids):
                signum = signals.pop(0)
                for pid in pids:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signum)
    result: RunResult = running.result()
    return result


class _OnlyAgent(StaticTCPRendezvous):
    """An agent with no others to meet needs no port. torch's would listen on every interface."""

    def next_rendezvous(self) -> RendezvousInfo:
        return RendezvousInfo(HashStore(), 0, 1, RendezvousStoreInfo(LOOPBACK, 0))


class _ErrorLogs(DefaultLogsSpecs):
    def __init__(self, logs: Sequence[Path]) -> None:
        super().__init__(os.devnull)
        self._logs = dict(enumerate(map(str, logs)))

    def reify(self, envs: Any) -> LogsDest:
        none = dict.fromkeys(self._logs, "")
        return LogsDest(stdouts=none, stderrs=self._logs, error_files=none)
