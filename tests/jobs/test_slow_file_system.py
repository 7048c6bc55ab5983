"""The driver, where files written on a node reach the submit host late, as they can on NFS."""

import os
import subprocess
import threading
from pathlib import Path

import pytest

from chainlab.errors import ChainlabError
from chainlab.jobs import orphans
from chainlab.jobs.array import JobArray, Resources
from chainlab.jobs.cluster.driver import run_on_cluster
from chainlab.jobs.cluster.scheduler import Scheduler, SchedulerError
from chainlab.jobs.cluster.site import Site


class LaggingCluster(Scheduler):
    """Runs the real job script at once, then hides one file for a while."""

    name, task_variable = "sge", "TASK"  # the job's own process knows only the real names

    def __init__(self, hidden, seconds, answers):
        self.hidden, self.seconds, self.answers = hidden, seconds, answers

    def submit(self, job, script, tasks, max_running, options):
        subprocess.run(["bash"], input=script, text=True, env=os.environ | {"TASK": "1"})
        (path,) = Path().glob(self.hidden)
        in_transit = path.rename("in transit")
        self.arrival = threading.Timer(self.seconds, in_transit.rename, [path])
        self.arrival.start()

    def states(self, job):
        if not self.answers:
            raise SchedulerError("the master is restarting")
        return {}

    def cancel(self, job):
        pytest.fail("nothing is left to cancel")


@pytest.fixture
def run_job(work, monkeypatch):
    def run(hidden, seconds, file_delay=Site.file_delay, answers=True):
        cluster = LaggingCluster(hidden, seconds, answers)
        monkeypatch.setitem(orphans.SCHEDULERS, cluster.name, cluster)
        array = JobArray.parse("JOB=1", "JOB.log", ["sh", "-c", "echo lattice >lat.JOB"])
        try:
            return run_on_cluster(array, Resources(), cluster.name, Site(file_delay=file_delay))
        finally:
            cluster.arrival.cancel()

    return run


@pytest.mark.parametrize("late_file", [".chainlab/jobs/*/receipt.1", "lat.1", "1.log"])
def test_a_late_file_is_waited_for(work, run_job, late_file):
    assert run_job(late_file, seconds=1.5) == 0
    assert not (work / "in transit").exists()
    assert (work / "lat.1").read_text() == "lattice\n"


def test_the_default_outlasts_a_minute():
    assert Site().file_delay > 60


def test_output_that_never_comes_is_named(run_job):
    with pytest.raises(ChainlabError, match=r"wrote lat\.1, but this host cannot see it"):
        run_job("lat.1", seconds=600, file_delay=0.2)


def test_a_silent_scheduler_is_not_taken_for_an_empty_queue(run_job, caplog):
    assert run_job(".chainlab/jobs/*/receipt.1", seconds=2, file_delay=0, answers=False) == 0
    assert "the master is restarting" in caplog.text
