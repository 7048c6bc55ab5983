import os
import signal
import sys

import pytest

from jobs.processes import (
    DISPATCH,
    background,
    finish,
    is_alive,
    read_pid,
    run,
    succeed,
    wait_for,
    wait_for_files,
)
from prerequisites import ROOT

pytestmark = pytest.mark.usefixtures("work")


def test_the_number_goes_into_command_and_log(work):
    succeed([*DISPATCH, "N=2:3", "log/N/a.log", "echo", "out", "N", ";", "echo", "err", ">&2"])

    command, started, *output, ended = (work / "log/3/a.log").read_text().splitlines()
    assert command == "# echo out 3 ; echo err >&2"
    assert started.startswith(f"# Started on {os.uname().nodename} at ")
    assert output == ["out 3", "err"]
    assert ended.startswith("# Ended with status 0 at ")
    assert sorted(path.name for path in (work / "log").iterdir()) == ["2", "3"]


@pytest.mark.parametrize(
    ("word", "received"),
    [
        ("ark:copy-feats a b |", "[ark:copy-feats a b |]"),
        ("it's $X", "[it's x]"),
        ('say "$X"', '[say "$X"]'),
        ("{a,b}", "[a][b]"),
        ("", "[]"),
        ("--mem=4", "[--mem=4]"),
        ("--", "[--]"),
        ("日本\u3000語", "[日本\u3000語]"),
    ],
)
def test_words_are_quoted_as_kaldi_quotes_them(work, word, received):
    env = os.environ | {"X": "x", "LC_ALL": "C"}
    succeed([*DISPATCH, "a.log", "printf", "'[%s]'", word, "|", "cat", ">", "out"], env=env)
    assert (work / "out").read_text() == received


def test_a_failure_early_in_a_pipe_shows_the_end_of_its_log(work):
    result = run([*DISPATCH, "a.log", "(seq", "100;", "exit", "7)", "|", "cat"])

    assert result.returncode == 1
    assert "failed with status 7. The end of a.log" in result.stderr
    assert "    95\n" in result.stderr and "    80\n" not in result.stderr


def test_a_failure_ends_running_tasks_and_starts_no_more(work):
    (work / "task").write_text(
        "[ $1 = 2 ] || exec ./saver $1; until [ -e pid.1 ]; do sleep .1; done; false"
    )

    result = run([*DISPATCH, "--max-jobs-run", "2", "JOB=1:3", "JOB.log", "bash", "task", "JOB"])

    assert "task 2 of 3 failed" in result.stderr
    assert (work / "saved.1").read_text() == "SIGTERM"
    assert not (work / "3.log").exists()


def test_by_default_tasks_share_the_cores_between_them(work):
    core = str(min(os.sched_getaffinity(0)))
    alone = ["mkdir", "busy", "&&", "sleep", ".1", "&&", "rmdir", "busy"]
    report = ["&&", "echo", "$OMP_NUM_THREADS", ">>out"]
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}

    succeed(["taskset", "-c", core, *DISPATCH, "JOB=1:3", "JOB.log", *alone, *report], env=env)

    assert (work / "out").read_text().split() == ["1", "1", "1"]


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2])
def test_a_signal_reaches_all_tasks_and_they_may_finish_saving(work, signum):
    # The last option wins, even after the range and above the number of cores.
    options = ["--max-jobs-run", "1", "JOB=1:3", "--max_jobs_run=3"]
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    task = ["./saver", "JOB", "|", "cat"]
    with background([*one_core, *DISPATCH, *options, "JOB.log", *task]) as driver:
        wait_for_files(work, "pid.1", "pid.2", "pid.3")
        driver.send_signal(signum)
        result = finish(driver)

    assert (result.returncode, result.stderr) == (128 + signum, "")
    assert [path.read_text() for path in work.glob("saved.*")] == [signum.name] * 3


def test_no_task_outlives_a_killed_dispatcher(work):
    with background([*DISPATCH, "a.log", "./saver", "1", "|", "cat"]) as driver:
        pid = read_pid(work / "pid.1")
        driver.kill()
    wait_for(lambda: not is_alive(pid))
    assert not (work / "saved.1").exists()


def test_the_local_path_imports_nothing_heavy():
    program = (
        "import sys; from chainlab.cli import main; main(['dispatch', 'a.log', 'true']);"
        "print(*sys.modules)"
    )
    modules = set(succeed([sys.executable, "-c", program]).split())
    assert "chainlab.jobs.local" in modules
    assert not modules & {"yaml", "pydantic", "rich", "psutil", "numpy", "torch", "logging"}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("JOB=1:2 a.log true", "put JOB in the log's name"),
        ("JOB=0:2 JOB.log true", "JOB=0:2 is no range"),
        ("JOB=1: JOB.log true", "JOB=1: is no range"),
        ("JOB=1:2 JOB.log", "expected a log file and a command"),
        ("--mem 4 a.log true", "a size such as 500M"),
        ("--config site.yaml a.log true", "add --scheduler"),
        ("--scheduler sge --config site.yaml a.log true", "site.yaml: cannot be read"),
        ("--scheduler slurm a.log true", "sbatch is not on PATH"),
    ],
)
def test_mistakes_are_explained(arguments, complaint):
    result = run([*DISPATCH, *arguments.split()], env=os.environ | {"PATH": "/nowhere"})
    assert result.returncode != 0
    assert complaint in result.stderr and "Traceback" not in result.stderr


def test_cmd_sh_lets_the_environment_choose_per_stage():
    show = '. "$0"; printf "%s\\n" "$feature_cmd" "$train_cmd"'
    env = {"PATH": os.environ["PATH"], "CHAINLAB_TRAIN_CMD": "queue.pl --gpu 1"}
    argv = ["bash", "-euc", show, ROOT / "cmd.sh"]

    assert succeed(argv, env=env) == "chainlab dispatch\nqueue.pl --gpu 1\n"
    assert succeed(argv, env=env | {"CHAINLAB_CMD": "run.pl"}) == "run.pl\nqueue.pl --gpu 1\n"
