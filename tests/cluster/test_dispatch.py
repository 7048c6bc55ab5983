"""`chainlab dispatch` against the real schedulers."""

import shlex
import signal
import subprocess
import sys

import pytest

from jobs.processes import background, finish, run, wait_for, wait_for_files, write_slow_saver


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The current directory: awkwardly named, with a site that waits only briefly for files."""
    folder = tmp_path / "it's a: $work, dir"
    folder.mkdir()
    (folder / "site.yaml").write_text("file_delay: 1\n")
    write_slow_saver(folder)
    monkeypatch.chdir(folder)
    return folder


def dispatch(cluster, *arguments):
    return background(cluster.dispatch("--config", "site.yaml", *arguments), env=cluster.env)


def outcome(cluster, *arguments):
    with dispatch(cluster, *arguments) as driver:
        return finish(driver)


def test_tasks_get_the_submitters_world_and_path_sh(cluster, work):
    awkward = "a 'b' \"c\" $d\r\n#$ -q nowhere\n#SBATCH --hold\nü"
    (work / "path.sh").write_text("export FROM_PATH_SH=yes\n")
    (work / "show").write_text('printf "%s|" "$AWKWARD" "$LD_LIBRARY_PATH" "$FROM_PATH_SH" "$PATH"')
    env = cluster.env | {"AWKWARD": awkward, "LD_LIBRARY_PATH": "/some/lib"}

    result = run(cluster.dispatch("JOB=2:3", "new/JOB.log", "bash", "show", ">out.JOB"), env=env)

    assert (result.returncode, result.stderr) == (0, "")
    for number in (2, 3):
        expected = f"{awkward}|/some/lib|yes|{env['PATH']}|"
        assert (work / f"out.{number}").read_bytes().decode() == expected
        assert "Ended with status 0" in (work / f"new/{number}.log").read_text()
    assert not list(work.glob(".chainlab/jobs/*"))


def test_resources_and_the_limit_on_running_tasks_reach_the_scheduler(cluster, work):
    (work / "site.yaml").write_text(f"queue: {cluster.queue}\n")
    (work / "alone").write_text(
        "mkdir busy && sleep 1 && rmdir busy && echo $NSLOTS$SLURM_CPUS_PER_TASK $OMP_NUM_THREADS"
    )
    options = ("--num-threads", "2", "--mem", "10M", "--max-jobs-run", "1")
    cluster.env.pop("OMP_NUM_THREADS", None)

    result = outcome(cluster, *options, "JOB=1:2", "JOB.log", "bash", "alone", ">>out")

    assert result.returncode == 0, result.stderr
    assert (work / "out").read_text() == "2 2\n2 2\n"


@pytest.mark.parametrize("status", [99, 100])
def test_statuses_that_grid_engine_reads_as_orders_are_plain_failures(sge, work, status):
    result = outcome(sge, "a.log", "echo", "ran", ">>runs", ";", "exit", status)

    assert result.returncode == 1
    assert f"failed with status {status}" in result.stderr
    assert (work / "runs").read_text() == "ran\n"
    assert not sge.jobs()


def test_a_failed_task_is_shown_and_ends_the_others(cluster, work):
    (work / "task").write_text(
        "[ $1 = 1 ] && exec ./saver 1; until [ -e pid.1 ]; do sleep .1; done; echo $((6*7)); exit 3"
    )
    result = outcome(cluster, "JOB=1:2", "log/JOB.log", "bash", "task", "JOB")

    assert result.returncode == 1
    assert "task 2 of 2 failed with status 3. The end of log/2.log" in result.stderr
    assert "    42\n" in result.stderr
    assert (work / "saved.1").exists()


def test_a_task_cancelled_from_outside_can_save_but_is_no_success(cluster, work):
    wait_for(lambda: not cluster.jobs())
    with dispatch(cluster, "a.log", "./saver", "1") as driver:
        wait_for_files(work, "pid.1")
        cluster.cancel(*cluster.jobs())
        result = finish(driver)

    assert result.returncode == 1
    assert "was stopped" in result.stderr and "a.log" in result.stderr
    assert (work / "saved.1").read_text() == cluster.warning


def test_a_task_killed_without_warning_is_no_success(cluster, work):
    result = outcome(cluster, "a.log", "kill", "-KILL", "$PPID", ";", "sleep", "60")

    assert result.returncode == 1
    assert "finish" in result.stderr and "a.log" in result.stderr


def test_ctrl_c_cancels_running_and_queued_tasks_and_waits_for_them(cluster, work):
    with dispatch(cluster, "--max-jobs-run", "1", "JOB=1:3", "JOB.log", "./saver", "JOB") as driver:
        wait_for_files(work, "pid.1")
        driver.send_signal(signal.SIGINT)
        assert finish(driver).returncode == 130

    assert (work / "saved.1").exists()
    assert not cluster.jobs()
    assert not (work / "pid.2").exists()


def test_a_killed_drivers_jobs_end_before_any_are_submitted_again(cluster, work):
    with dispatch(cluster, "log/a.log", "./saver", "1") as driver:
        wait_for_files(work, "pid.1")
        cancel = "from chainlab.jobs.orphans import *; cancel_orphans(Path())"
        cluster.succeed(sys.executable, "-c", cancel)
        assert driver.poll() is None and not (work / "saved.1").exists()  # not an orphan yet
        driver.kill()

    result = outcome(cluster, "log/a.log", "test", "-e", "saved.1")

    assert result.returncode == 0, result.stderr
    assert "an earlier run left behind" in result.stderr
    assert not list(work.glob(".chainlab/jobs/*"))


def test_a_job_in_error_state_is_reported_and_removed(sge, work):
    (work / "site.yaml").write_text("options: -wd /no/such/folder\n")

    result = outcome(sge, "a.log", "true")

    assert result.returncode == 1
    assert "could not be started by the scheduler (state Eqw)" in result.stderr
    assert not sge.jobs()


def test_a_fault_in_path_sh_reaches_the_log(slurm, work):
    (work / "path.sh").write_text("echo no Kaldi on this node >&2; exit 1\n")

    result = outcome(slurm, "a.log", "true")

    assert result.returncode == 1
    assert "no Kaldi on this node" in result.stderr


def test_an_unknown_queue_is_explained(cluster, work):
    (work / "site.yaml").write_text("queue: misspelt\n")

    result = outcome(cluster, "a.log", "true")

    assert result.returncode == 1
    assert "misspelt" in result.stderr and "--config" in result.stderr
    assert not list(work.glob(".chainlab/jobs/*"))


def test_the_users_own_view_of_the_queue_hides_no_job(cluster, work):
    (work / ".sge_qstat").write_text("-s z\n")
    (work / "site.yaml").write_text("file_delay: 0.1\n")
    hiding = {"HOME": str(work), "SQUEUE_PARTITION": "other", "SCANCEL_PARTITION": "other"}
    command = cluster.dispatch("--config", "site.yaml", "a.log", "./saver", "1")

    with background(command, env=cluster.env | hiding) as driver:
        wait_for_files(work, "pid.1")
        with pytest.raises(subprocess.TimeoutExpired):
            driver.wait(3)
        driver.send_signal(signal.SIGINT)
        assert finish(driver).returncode == 130

    assert (work / "saved.1").exists() and not cluster.jobs()


def test_a_suspended_task_goes_on(sge, work):
    wait_for(lambda: not sge.jobs())
    (work / "task").write_text("touch began; until [ -e resumed ]; do sleep .1; done")
    with dispatch(sge, "a.log", "bash", "task") as driver:
        wait_for_files(work, "began")
        (job,) = sge.jobs()
        sge.succeed("qmod", "-sj", job)
        with pytest.raises(subprocess.TimeoutExpired):
            driver.wait(3)
        sge.succeed("qmod", "-usj", job)
        (work / "resumed").touch()
        assert finish(driver).returncode == 0


def test_a_shell_from_srun_is_no_rank(slurm):
    show = "import os, chainlab.training.distributed.placement as p; "
    show += "print('placed', p.detect_placement(os.environ, None))"
    command = shlex.join(["srun", "--ntasks=4", "--pty", sys.executable, "-c", show])
    assert "placed None" in slurm.succeed("script", "--quiet", "--command", command, "/dev/null")
