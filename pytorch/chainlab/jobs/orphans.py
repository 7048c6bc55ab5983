"""Jobs that live on after their driver was killed."""

import logging
import time
from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.jobs.cluster.cancellation import cancel_and_wait
from chainlab.jobs.cluster.grid_engine import GridEngine
from chainlab.jobs.cluster.record import DESCRIPTION, JOBS_FOLDER, LOCK_NAME, JobRecord
from chainlab.jobs.cluster.slurm import Slurm
from chainlab.jobs.lock import DirectoryLock, LockHeldError

SCHEDULERS = {scheduler.name: scheduler for scheduler in (GridEngine(), Slurm())}
_CANCELLING = "cancelling"

logger = logging.getLogger(__name__)


def cancel_orphans(work_dir: Path) -> None:
    """Cancel the jobs submitted from `work_dir` whose driver has died, and wait for their end."""
    for description in sorted((work_dir / JOBS_FOLDER).glob(f"*/{DESCRIPTION}")):
        while description.exists():
            try:
                with DirectoryLock(description.parent, LOCK_NAME, note=_CANCELLING):
                    record = JobRecord.read(description.parent)
                    if not record.is_copy:
                        _cancel(record)
                    record.remove()
            except LockHeldError as error:
                if error.holder is None or error.holder.note != _CANCELLING:
                    break  # its driver lives
                time.sleep(0.2)
            except FileNotFoundError:
                break  # its driver has just finished


def _cancel(record: JobRecord) -> None:
    logger.warning(f"Cancelling job {record.name}, which an earlier run left behind.")
    try:
        cancel_and_wait(SCHEDULERS[record.scheduler].at(record.clusters), record.name)
    except ChainlabError as error:
        raise ChainlabError(
            f"{error}\nIf you know that job {record.name} has ended, delete {record.folder}."
        ) from error
