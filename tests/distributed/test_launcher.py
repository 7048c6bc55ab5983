"""The launcher, with shell scripts for workers."""

import sys

import pytest

from chainlab.jobs import failures
from chainlab.jobs.failures import PeerError
from chainlab.jobs.process import STOP_SIGNALS
from chainlab.training.distributed import launcher
from jobs.processes import background, finish, is_alive, read_pid, succeed, wait_for

LAUNCH = (
    "import sys; from pathlib import Path;"
    "from chainlab.training.distributed.launcher import launch_local;"
    "sys.exit(launch_local(['bash', '-c', sys.argv[1]], 2, Path('log')))"
)
SAVERS = [sys.executable, "-c", LAUNCH, "exec ./saver $CHAINLAB_RANK"]


def launch(work, *scripts):
    cases = "".join(f"{rank}) {script};;" for rank, script in enumerate(scripts))
    argv = ["bash", "-c", f"case $CHAINLAB_RANK in {cases} esac"]
    return launcher.launch_local(argv, len(scripts), work / "log")


@pytest.mark.parametrize(("setting", "threads"), [(None, 4), ("3", 3)])
def test_rank_0_is_heard_and_has_its_share_of_cores(work, monkeypatch, capfd, setting, threads):
    monkeypatch.setattr(launcher, "usable_cores", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    if setting:
        monkeypatch.setenv("OMP_NUM_THREADS", setting)

    assert launch(work, "echo $OMP_NUM_THREADS; echo mind >&2", "echo unheard") == 0

    assert capfd.readouterr() == (f"{threads}\n", "mind\n")
    assert not list((work / "log").iterdir())


def test_the_crash_is_shown_even_if_a_stranded_rank_exits_first(work, monkeypatch, capfd):
    monkeypatch.setitem(failures._GRACE_SECONDS, failures.Kind.PEER_ERROR, 60)
    status = launch(
        work,
        f"echo '{PeerError('rank 1 has died')}' >&2; touch stranded; exit 1",
        "until [ -e stranded -a -e pid.2 ]; do sleep .1; done; sleep .3; echo no memory; exit 5",
        "exec ./saver 2",
    )

    stderr = capfd.readouterr().err
    assert status == 5
    assert "rank 1 failed" in stderr and "no memory" in stderr and "has died" not in stderr
    assert (work / "saved.2").read_text() == "SIGTERM"


def test_a_worker_that_will_not_end_is_killed(work, monkeypatch):
    monkeypatch.setattr(failures, "_SECONDS_FROM_TERM_TO_KILL", 0.2)
    deaf = "trap '' TERM; echo $$ >pid; sleep 600"
    assert launch(work, deaf, "until [ -s pid ]; do sleep .1; done; exit 1") == 1
    assert not is_alive(read_pid(work / "pid"))


def test_an_orderly_stop_of_one_rank_lets_the_others_finish(work, capfd):
    assert launch(work, "sleep .5; touch checkpoint; exit 143", "exit 143") == 143
    assert (work / "checkpoint").exists()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("signum", STOP_SIGNALS)
def test_signals_are_forwarded(work, signum):
    with background(["env", "--default-signal", *SAVERS]) as process:
        read_pid(work / "pid.0"), read_pid(work / "pid.1")
        process.send_signal(signum)
        assert finish(process).returncode == 128 + signum
    assert [path.read_text() for path in work.glob("saved.*")] == [signum.name] * 2


def test_workers_do_not_outlive_a_killed_launcher(work):
    with background(SAVERS) as process:
        pids = read_pid(work / "pid.0"), read_pid(work / "pid.1")
        process.kill()
    wait_for(lambda: not any(map(is_alive, pids)))
    assert not list(work.glob("saved.*"))


def test_launching_does_not_import_torch():
    program = "import sys, chainlab.training.distributed.{}; print('torch' in sys.modules)"
    for module in ("launcher", "placement"):
        assert succeed([sys.executable, "-c", program.format(module)]) == "False\n"
