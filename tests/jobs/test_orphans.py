import json
import shutil

import pytest

from chainlab.errors import ChainlabError
from chainlab.jobs import orphans
from chainlab.jobs.array import JobArray
from chainlab.jobs.cluster.record import DESCRIPTION, LOCK_NAME, JobRecord
from chainlab.jobs.cluster.scheduler import Phase, Scheduler, TaskState
from chainlab.jobs.lock import DirectoryLock


class Queue(Scheduler):
    name = "queue"

    def __init__(self):
        self.running = set()

    def submit(self, job, *details):
        self.running.add(job)

    def states(self, job):
        return {1: TaskState(Phase.RUNNING)} if job in self.running else {}

    def cancel(self, job):
        self.running.remove(job)


@pytest.fixture
def queue(monkeypatch):
    monkeypatch.setitem(orphans.SCHEDULERS, Queue.name, queue := Queue())
    return queue


@pytest.fixture
def record(work, queue):
    """Of a running job."""
    record = JobRecord.new(queue.name, JobArray("true", "train.log"))
    record.folder.mkdir(parents=True)
    record.write()
    queue.submit(record.name)
    return record


def test_a_job_is_cancelled_only_once_its_driver_has_gone(work, queue, record):
    with DirectoryLock(record.folder, LOCK_NAME):
        orphans.cancel_orphans(work)
        assert queue.running
    orphans.cancel_orphans(work)
    assert not queue.running and not record.folder.exists()


@pytest.mark.parametrize("left_out", [[], ["*.lock"]])
def test_a_copy_of_the_work_directory_leaves_the_originals_job(work, queue, record, left_out):
    with DirectoryLock(record.folder, LOCK_NAME) as lock:
        copy = work.with_name("copy")
        shutil.copytree(work, copy, ignore=shutil.ignore_patterns(*left_out))
        orphans.cancel_orphans(copy)
        lock.check()
    assert queue.running and not (copy / record.folder).exists()


def test_a_renamed_work_directory_cancels_its_own_job(work, queue, record):
    orphans.cancel_orphans(work.rename(work.with_name("renamed")))
    assert not queue.running


def test_a_record_of_the_first_release_is_cancelled(work, queue, record):
    stored = json.loads((record.folder / DESCRIPTION).read_text())
    del stored["location"]
    (record.folder / DESCRIPTION).write_text(json.dumps(stored))
    orphans.cancel_orphans(work)
    assert not queue.running


def test_an_unreadable_record_says_how_to_go_on(work, record):
    (record.folder / DESCRIPTION).write_text('{"version": 99}')
    with pytest.raises(ChainlabError, match=f"Cancel any job named {record.name}"):
        orphans.cancel_orphans(work)
