"""A job for another Slurm cluster. That takes an accounting daemon, so the commands are fakes."""

import os
from pathlib import Path

import pytest

from chainlab.jobs.array import JobArray
from chainlab.jobs.cluster.record import JobRecord
from chainlab.jobs.cluster.slurm import Slurm
from chainlab.jobs.orphans import cancel_orphans


@pytest.mark.parametrize(
    ("options", "variable", "expected"),
    [
        (["--mem=1M"], "", None),
        ([], "far", "far"),
        (["-M", "a,b"], "far", "a,b"),
        (["-Mfar", "--mem=1M"], "", "far"),
        (["--clusters=far"], "", "far"),
        (["--cluster-constraint=x", "--clusters", "far"], "", "far"),
    ],
)
def test_where_a_job_will_go(monkeypatch, options, variable, expected):
    monkeypatch.setenv("SBATCH_CLUSTERS", variable)
    assert Slurm().clusters(options) == expected


def test_a_later_run_cancels_it_there(tmp_path, monkeypatch):
    there = 'case "$*" in *--clusters=far*) ;; *) exit ;; esac'
    scripts = {"squeue": "echo CLUSTER: far; [ -e gone ] || echo 1 RUNNING", "scancel": ">gone"}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{there}\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    record = JobRecord.new("slurm", JobArray("true", "a.log"), "far")
    record.folder.mkdir(parents=True)
    record.write()

    cancel_orphans(Path())

    assert (tmp_path / "gone").exists()
