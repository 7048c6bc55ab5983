import os
import signal
import sys

import psutil
import pytest

from chainlab.jobs.process import run_supervised
from jobs.processes import DISPATCH, background, finish, is_alive, read_pid, wait_for

SUPERVISE = (
    "import signal, sys; from chainlab.jobs.process import run_supervised;"
    "signal.signal(signal.SIGINT, signal.SIG_IGN);"  # or a late Ctrl-C would hide the status
    "sys.exit(run_supervised(sys.argv[1:]))"
)


def supervised(*argv, prefix=()):
    return background([*prefix, sys.executable, "-c", SUPERVISE, *argv], process_group=0)


def test_status_output_directory_and_environment(tmp_path, capfd):
    env = {"PATH": os.environ["PATH"], "WORD": "hello"}
    assert run_supervised(["bash", "-c", "echo $WORD $PWD; exit 3"], cwd=tmp_path, env=env) == 3
    assert capfd.readouterr().out == f"hello {tmp_path}\n"


def test_a_missing_program_leaves_nothing_behind():
    children, handler = psutil.Process().children(), signal.getsignal(signal.SIGINT)
    with pytest.raises(FileNotFoundError):
        run_supervised(["/no/such/program"])
    assert psutil.Process().children() == children
    assert signal.getsignal(signal.SIGINT) is handler


@pytest.mark.parametrize("signum", [signal.SIGTERM, signal.SIGHUP])
def test_it_waits_for_a_child_that_outlives_its_shell(work, signum):
    with supervised("bash", "-c", "./saver 1; true", prefix=["env", "--default-signal"]) as caller:
        read_pid(work / "pid.1")
        caller.send_signal(signum)
        assert caller.wait(timeout=60) == 128 + signum
        assert (work / "saved.1").read_text() == signum.name


def test_nohup_is_respected(work):
    with supervised("./saver", "1", prefix=["nohup"]) as caller:
        read_pid(work / "pid.1")
        caller.send_signal(signal.SIGHUP)
        caller.send_signal(signal.SIGTERM)
        assert finish(caller).returncode == 128 + signal.SIGTERM


def test_killing_the_callers_group_kills_nested_groups(work):
    with supervised(*DISPATCH, "a.log", "./saver", "1") as caller:
        pid = read_pid(work / "pid.1")
        os.killpg(caller.pid, signal.SIGKILL)
    wait_for(lambda: not is_alive(pid))
    assert not (work / "saved.1").exists()


def test_ctrl_z_and_fg_reach_nested_groups(work):
    with supervised(*DISPATCH, "a.log", "./saver", "1") as caller:
        both = [psutil.Process(read_pid(work / "pid.1")), psutil.Process(caller.pid)]
        caller.send_signal(signal.SIGTSTP)
        wait_for(lambda: all(process.status() == psutil.STATUS_STOPPED for process in both))
        caller.send_signal(signal.SIGCONT)
        wait_for(lambda: all(process.status() != psutil.STATUS_STOPPED for process in both))
        caller.terminate()
        assert finish(caller).returncode == 128 + signal.SIGTERM


def test_ctrl_c_kills_a_command_that_ignores_it_again_and_again(work):
    with supervised("bash", "-c", "trap '' INT; echo $$ >pid; sleep 600") as caller:
        read_pid(work / "pid")
        wait_for(lambda: caller.send_signal(signal.SIGINT) or caller.poll())
        assert caller.returncode == 128 + signal.SIGKILL
