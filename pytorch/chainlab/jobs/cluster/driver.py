"""Submits an array job, and follows it to its end."""

import logging
import signal
import time
from contextlib import suppress
from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.jobs.array import JobArray, Resources
from chainlab.jobs.cluster.cancellation import cancel_and_wait
from chainlab.jobs.cluster.record import LOCK_NAME, JobRecord
from chainlab.jobs.cluster.result import TaskResult
from chainlab.jobs.cluster.runner import job_script
from chainlab.jobs.cluster.scheduler import Phase, Scheduler, SchedulerError, TaskState
from chainlab.jobs.cluster.site import Site
from chainlab.jobs.failures import Failure, Failures
from chainlab.jobs.lock import DirectoryLock
from chainlab.jobs.orphans import SCHEDULERS, cancel_orphans
from chainlab.jobs.process import STOP_SIGNALS, handling, pause

_LONGEST_QUERY_INTERVAL = 30.0
_QUEUED_NOTICE_SECONDS = 60.0

logger = logging.getLogger(__name__)


def run_on_cluster(array: JobArray, resources: Resources, scheduler_name: str, site: Site) -> int:
    """Return 0, or 128 + N if signal N stopped us. A failed task ends the rest, and raises."""
    scheduler = SCHEDULERS[scheduler_name]
    cancel_orphans(Path())
    clusters = scheduler.clusters(site.submit_options(scheduler, resources))
    record, scheduler = JobRecord.new(scheduler.name, array, clusters), scheduler.at(clusters)
    progress = _Progress(record, scheduler, site.file_delay)
    signals: list[int] = []

    with handling(STOP_SIGNALS, signals.append), DirectoryLock(record.folder, LOCK_NAME):
        _submit(record, scheduler, resources, site)
        while progress.unsettled and not signals and not progress.failures.grace_has_ended():
            pause(progress.began, longest=1.0)
            progress.update()
        if progress.unsettled or progress.failures:
            try:
                cancel_and_wait(scheduler, record.name, lambda: signals.count(signal.SIGINT) > 2)
            except ChainlabError as error:
                logger.warning(f"{error}\nThe next run in this directory will cancel the job.")
            else:
                record.remove()
        else:
            record.remove()

    if root_cause := progress.failures.root_cause(asked_to_stop=bool(signals)):
        raise ChainlabError(root_cause.report())
    return 128 + signals[0] if signals else 0


def _submit(record: JobRecord, scheduler: Scheduler, resources: Resources, site: Site) -> None:
    array = record.array
    for task in array.tasks():
        task.log.parent.mkdir(parents=True, exist_ok=True)
        task.log.write_bytes(b"")  # an old log must not pass for this task's
    record.write()
    script = job_script(record, scheduler.task_variable, resources.threads or 1)
    options = site.submit_options(scheduler, resources)
    try:
        scheduler.submit(record.name, script, array.numbers, resources.max_running, options)
    except SchedulerError as error:
        record.remove()
        hint = "\nQueue names and resource requests are set in the file that --config names."
        raise ChainlabError(f"{error}{hint if options else ''}") from error


class _Progress:
    """Settles each task as a success or a failure, from its result and the scheduler's state."""

    def __init__(self, record: JobRecord, scheduler: Scheduler, file_delay: float) -> None:
        self.began = time.monotonic()
        self.unsettled = set(record.array.numbers)
        self.failures = Failures()
        self._record = record
        self._scheduler = scheduler
        self._file_delay = file_delay
        self._states = dict.fromkeys(self.unsettled, TaskState(Phase.QUEUED))
        self._next_query = self.began + 1
        self._ended_at: dict[int, float] = {}
        self._notices: set[str] = set()

    def update(self) -> None:
        # The scheduler first: a task that it calls ended has written its result by then.
        if time.monotonic() >= self._next_query:
            self._query()
        visible = set(self._record.folder.iterdir())  # listing also refreshes NFS's cache
        for number in sorted(self.unsettled):
            path = self._record.result(number)
            if result := path in visible and TaskResult.read(path):
                self._settle_by_result(number, result)
            else:
                self._settle_by_state(number, self._states.get(number, TaskState(Phase.GONE)))

    def _query(self) -> None:
        """Ask ever more rarely: the scheduler is shared, and results settle most tasks anyway."""
        waited = time.monotonic() - self.began
        try:
            self._states = self._scheduler.states(self._record.name)
        except SchedulerError as error:  # a master that restarts does not end its jobs
            self._notice(f"{error}\nStill waiting for job {self._record.name}.")
        else:
            phases = {state.phase for state in self._states.values()}
            if waited > _QUEUED_NOTICE_SECONDS and phases == {Phase.QUEUED}:
                self._notice(f"Job {self._record.name} is waiting in the queue.")
        self._next_query = time.monotonic() + min(1 + waited / 10, _LONGEST_QUERY_INTERVAL)

    def _settle_by_result(self, number: int, result: TaskResult) -> None:
        late = result.late_outputs()
        if late and not self._overdue(number):
            return
        if result.status:
            array = self._record.array
            title, log = array.title(number), array.task(number).log
            self.failures.add(Failure.from_status(title, result.status, log))
        elif late:
            self._fail(
                number,
                f"wrote {late[0]}, but this host cannot see it after {self._file_delay:g} s "
                "(on a slow file system, raise file_delay in the file that --config names)",
            )
        self.unsettled.discard(number)

    def _settle_by_state(self, number: int, state: TaskState) -> None:
        if state.phase == Phase.BROKEN:
            self._fail(number, f"could not be started by the scheduler ({state.detail})")
        elif state.phase == Phase.ABORTED and self._overdue(number, self._file_delay / 20):
            self._fail(number, f"did not finish ({state.detail})")
        elif state.phase == Phase.GONE and self._overdue(number):
            self._fail(
                number,
                "left the queue without finishing: it was cancelled or killed, or its node "
                f"cannot see {Path.cwd()}",
            )

    def _overdue(self, number: int, delay: float | None = None) -> bool:
        """Whether we have waited long enough for files since we learnt of the task's end."""
        waited = time.monotonic() - self._ended_at.setdefault(number, time.monotonic())
        return waited >= (self._file_delay if delay is None else delay)

    def _fail(self, number: int, reason: str) -> None:
        array = self._record.array
        log = array.task(number).log
        with suppress(OSError), log.open("ab") as stream:
            stream.write(self._record.start_up_log(number).read_bytes())
        self.failures.add(Failure(f"{array.title(number)} {reason}", log))
        self.unsettled.discard(number)

    def _notice(self, text: str) -> None:
        if text not in self._notices:
            self._notices.add(text)
            logger.warning(text)
