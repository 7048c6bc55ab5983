"""The launcher, with shell scripts for workers."""

import os
import signal
import sys

import psutil
import pytest

from chainlab.jobs.process import STOP_SIGNALS
from chainlab.training.distributed import launcher
from distributed.ranks import CONTEXT
from jobs.processes import TIMEOUT, background, is_alive, read_pid, wait_for
from tiny import train_command
from training.runs import ENDLESS, ONE_THREAD, SETTINGS


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))


def launch(work, *scripts):
    cases = "".join(f"{rank}) {script};;" for rank, script in enumerate(scripts))
    argv = ["bash", "-c", f"case $RANK in {cases} esac"]
    return launcher.launch_local(argv, len(scripts), work / "log")


def launch_savers(work):
    os.chdir(work)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    sys.exit(launch(work, "exec ./saver 0", "exec ./saver 1"))


@pytest.mark.parametrize(("setting", "threads"), [(None, 4), ("3", 3)])
def test_rank_0_is_heard_and_has_its_share_of_cores(work, monkeypatch, capfd, setting, threads):
    monkeypatch.setattr(launcher, "usable_cores", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    if setting:
        monkeypatch.setenv("OMP_NUM_THREADS", setting)

    assert launch(work, "echo $OMP_NUM_THREADS; echo mind >&2", "echo unheard >&2") == 0

    assert capfd.readouterr() == (f"{threads}\n", "mind\n")
    assert not list((work / "log").iterdir())


def test_the_first_crash_is_shown_and_ends_the_rest(work, capfd):
    crash = "until [ -s pid.0 ]; do sleep .1; done; echo no memory >&2; exit 5"
    assert launch(work, "exec ./saver 0", crash) == 5

    stderr = capfd.readouterr().err
    assert "rank 1 failed" in stderr and "no memory" in stderr
    assert (work / "saved.0").read_text() == "SIGTERM"
    assert len(list(work.glob("log/worker.*.log"))) == 2


def test_an_orderly_stop_of_one_rank_lets_the_others_finish(work, capfd):
    saver = "trap '' TERM; touch deaf; sleep .5; touch checkpoint; exit 143"
    assert launch(work, saver, "until [ -e deaf ]; do sleep .1; done; exit 143") == 143
    assert (work / "checkpoint").exists()
    assert capfd.readouterr().err == ""


@pytest.mark.slow
@pytest.mark.parametrize("signum", STOP_SIGNALS)
def test_signals_are_forwarded(work, signum):
    process = CONTEXT.Process(target=launch_savers, args=[work])
    process.start()
    read_pid(work / "pid.0"), read_pid(work / "pid.1")
    os.kill(process.pid, signum)
    process.join(TIMEOUT)
    assert process.exitcode == 128 + signum
    assert [path.read_text() for path in work.glob("saved.*")] == [signum.name] * 2


def test_ranks_listen_on_loopback_warn_of_nothing_and_die_with_the_launcher(tiny_egs, tmp_path):
    settings = (*SETTINGS, *ENDLESS, "train.world_size=2", "train.loader_workers=1")
    with background(
        train_command(tiny_egs, tmp_path, *settings), env=os.environ | ONE_THREAD
    ) as run:
        wait_for(lambda: (tmp_path / "epoch-0.pt").exists() or run.poll())
        family = [top := psutil.Process(run.pid), *top.children(recursive=True)]
        sockets = [each for process in family for each in process.net_connections()]
        run.kill()
    wait_for(lambda: not any(is_alive(process.pid) for process in family))

    assert len(family) == 5
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert [log.read_text() for log in tmp_path.glob("log/worker.*.log")] == ["", ""]
