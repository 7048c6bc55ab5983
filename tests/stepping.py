"""Runs one of steps/ by hand, as a user would in a work directory."""

from jobs.processes import run
from prerequisites import ROOT


def run_step(work_dir, name, *arguments):
    return run([ROOT / "steps" / f"{name}.sh", *arguments], seconds=300, cwd=work_dir)


def step(work_dir, name, *arguments):
    result = run_step(work_dir, name, *arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
