"""`chainlab train` on two ranks, under each real launcher."""

import shlex
import sys
from contextlib import ExitStack, closing

import pytest

from cluster.sandbox import Sandbox, require_programs
from cluster.schedulers import SLOTS
from jobs.processes import background, finish, run, succeed, wait_for
from tiny import recipe_command, set_flags, train_command
from training.runs import ENDLESS, ONE_THREAD, SETTINGS, assert_same_weights, load, run_training

TWO_RANKS = "train.world_size=2"
LIMIT = 240


def training(egs, directory, *settings):
    return train_command(egs, directory, *SETTINGS, *settings)


@pytest.fixture(scope="module")
def expected(tiny_egs, tmp_path_factory):
    """What two ranks learn under no launcher."""
    directory = tmp_path_factory.mktemp("local")
    run_training(tiny_egs, directory, ranks=2)
    return directory


@pytest.fixture
def host():
    with closing(Sandbox()) as sandbox:
        yield sandbox


def run_on(host, *argv, **variables):
    return succeed(host.command(*argv), LIMIT, env=host.env | ONE_THREAD | variables)


def test_torchrun(host, tiny_egs, tmp_path, expected):
    torchrun = (sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python")
    run_on(host, *torchrun, *training(tiny_egs, tmp_path))
    assert_same_weights(tmp_path, expected)


def test_mpirun(host, tiny_egs, tmp_path, expected):
    require_programs("mpirun")
    mpirun = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2")
    run_on(host, *mpirun, *training(tiny_egs, tmp_path), OMPI_MCA_oob_tcp_if_include="lo")
    assert_same_weights(tmp_path, expected)


def test_srun(slurm, tiny_egs, tmp_path, expected):
    run_on(slurm, "srun", "--ntasks=2", *training(tiny_egs, tmp_path))
    assert_same_weights(tmp_path, expected)


def test_a_users_own_slurm_array(slurm, tiny_egs, tmp_path, expected):
    script = shlex.join(map(str, training(tiny_egs, tmp_path, TWO_RANKS)))
    output = f"--output={tmp_path}/slurm.%a.out"
    run_on(slurm, "sbatch", "--array=0-1", output, f"--wrap={script}")
    wait_for((tmp_path / "final.pt").exists, LIMIT)  # `sbatch --wait` looks only now and then
    wait_for(lambda: not slurm.jobs())
    assert_same_weights(tmp_path, expected)


def test_ranks_on_different_addresses(host, tiny_egs, tmp_path, expected):
    with closing(Sandbox()) as other, ExitStack() as stack:
        cable = ("eth1", "type", "veth", "peer", "name", "eth1", "netns", other.init.pid)
        # First, an interface that leads nowhere, as a container bridge would.
        host.succeed("ip", "link", "add", "eth0", "type", "veth", "peer", "name", "stub")
        host.succeed("ip", "link", "add", *cable)
        for side, interface, address in [
            (host, "eth0", "198.51.100.1/24"),
            (host, "eth1", "192.0.2.1/24"),
            (other, "eth1", "192.0.2.2/24"),
        ]:
            side.succeed("ip", "address", "add", address, "dev", interface)
            side.succeed("ip", "link", "set", interface, "up")
        host.succeed("ip", "link", "set", "stub", "up")

        command = training(tiny_egs, tmp_path, TWO_RANKS)
        ranks = [
            background(side.contained(*command, "--job", task), env=side.env | ONE_THREAD)
            for task, side in enumerate((host, other), start=1)
        ]
        for process in [stack.enter_context(rank) for rank in ranks]:
            result = finish(process, LIMIT)
            assert result.returncode == 0, result.stderr

    assert_same_weights(tmp_path, expected)


def test_qdel_then_resuming_ends_with_the_unbroken_runs_weights(sge, tiny_egs, tmp_path):
    broken, unbroken = tmp_path / "broken", tmp_path / "unbroken"
    env = sge.env | ONE_THREAD

    def command(directory, *settings):
        return training(tiny_egs, directory, TWO_RANKS, *ENDLESS, *settings)

    wait_for(lambda: not sge.jobs())
    array = sge.dispatch("JOB=1:2", "JOB.log", *command(broken), "--job", "JOB")
    with background(array, env=env, cwd=tmp_path) as driver:
        wait_for(lambda: (broken / "epoch-0.pt").exists() or driver.poll(), LIMIT)
        sge.cancel(*sge.jobs())
        result = finish(driver)
    assert result.returncode == 1 and "SIGUSR2" in result.stderr, result.stderr

    (checkpoint,) = broken.glob("epoch-*-interrupted.pt")
    end = f"train.max_steps={load(checkpoint)['state']['step'] + 3}"
    # This time as a user's own array, whose tasks find their ranks in SGE_TASK_ID.
    qsub = ("qsub", "-sync", "y", "-t", "1-2", "-b", "y", "-shell", "n", "-wd", tmp_path)
    run_on(sge, *qsub, "-v", "OMP_NUM_THREADS", *command(broken, end))
    run_training(tiny_egs, unbroken, *ENDLESS, end, ranks=2)

    assert f"resuming from {checkpoint}" in (broken / "log/train.1.log").read_text()
    assert_same_weights(broken, unbroken)


def test_the_recipe_through_grid_engine(sge, tiny_corpus, tmp_path, expected):
    flags = set_flags(*SETTINGS, TWO_RANKS)
    command = recipe_command(tiny_corpus, tmp_path, "--nj", "2", *flags)
    env = sge.env | ONE_THREAD | {"CHAINLAB_CMD": "chainlab dispatch --scheduler sge"}

    screen = succeed(sge.command(*command), seconds=1200, env=env)

    chain = tmp_path / "exp/chain"
    assert (chain / "decode_test/wer").read_text().strip() in screen
    assert_same_weights(chain, expected)
    wait_for(lambda: sge.ended_tasks("train_job") == [1, 2])
    assert sge.ended_tasks("make_mfcc") and sge.ended_tasks("decode")


def test_a_rank_that_the_scheduler_never_starts_is_named(slurm, tiny_egs, tmp_path):
    command = training(tiny_egs, tmp_path, TWO_RANKS, "train.join_timeout=1")
    # Each task asks for the whole node, so the second waits for the first to end.
    array = slurm.dispatch("--num-threads", SLOTS, "JOB=1:2", "JOB.log", *command, "--job", "JOB")

    result = run(array, LIMIT, env=slurm.env, cwd=tmp_path)

    assert result.returncode == 1
    assert "rank 1 did not join within 1 s: never scheduled" in result.stderr
    assert not slurm.jobs()
