import json
import os
import sys

import pytest

from chainlab.errors import ChainlabError
from chainlab.training.distributed.placement import detect_placement, placement_of_job
from jobs.processes import DISPATCH, succeed


def variables(text):
    return dict(pair.split("=") for pair in text.split())


TORCHRUN = variables("RANK=2 WORLD_SIZE=4 LOCAL_RANK=0 LOCAL_WORLD_SIZE=2 MASTER_PORT=29500")
MPIRUN = variables(
    "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=3 "
    "OMPI_COMM_WORLD_LOCAL_SIZE=4 PMIX_NAMESPACE=77"
)
SBATCH = variables("SLURM_JOB_ID=5 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=4")
SRUN = SBATCH | variables("SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=1 SLURM_LOCALID=1")
SLURM_ARRAY = SBATCH | variables(
    "SLURM_ARRAY_JOB_ID=5 SLURM_ARRAY_TASK_ID=2 SLURM_ARRAY_TASK_MIN=0 SLURM_ARRAY_TASK_MAX=3 "
    "SLURM_ARRAY_TASK_STEP=1 SLURM_ARRAY_TASK_COUNT=4"
)
SGE_ARRAY = variables("JOB_ID=9 SGE_TASK_ID=5 SGE_TASK_FIRST=1 SGE_TASK_LAST=8 SGE_TASK_STEPSIZE=2")


@pytest.mark.parametrize(
    ("environ", "rank", "local_rank", "one_host"),
    [
        (TORCHRUN, 2, 0, False),
        (MPIRUN, 3, 3, True),
        (SRUN, 1, 1, False),
        (SLURM_ARRAY, 2, None, False),
        (SGE_ARRAY, 2, None, False),
        (SRUN | TORCHRUN, 2, 0, False),
        (SGE_ARRAY | MPIRUN, 3, 3, True),
        (SLURM_ARRAY | {"SLURM_STEP_NUM_TASKS": "1"}, 2, None, False),
    ],
)
def test_the_innermost_launcher_gives_the_rank(environ, rank, local_rank, one_host):
    place = detect_placement(environ, 4)
    assert (place.rank, place.local_rank, place.one_host) == (rank, local_rank, one_host)
    assert place.world_size == 4 and place.run_id


@pytest.mark.parametrize("environ", [TORCHRUN, MPIRUN, SRUN])
def test_true_launchers_need_no_setting(environ):
    assert detect_placement(environ, None).world_size == 4


@pytest.mark.parametrize(
    ("environ", "world_size"),
    [
        ({}, 2),
        (SBATCH, 4),
        (SBATCH | {"SLURM_STEP_NUM_TASKS": "1"}, 2),
        ({"JOB_ID": "9", "SGE_TASK_ID": "undefined"}, 2),
        (SGE_ARRAY, None),
        (SGE_ARRAY, 1),
        (SLURM_ARRAY, None),
        (TORCHRUN | {"RANK": "0", "WORLD_SIZE": "1"}, None),
    ],
)
def test_a_process_inside_an_unrelated_job_is_no_rank(environ, world_size):
    assert detect_placement(environ, world_size) is None


@pytest.mark.parametrize(
    ("environ", "complaint"),
    [
        (TORCHRUN, "world_size is 2, but torchrun started 4"),
        (SGE_ARRAY, "world_size is 2, but the Grid Engine array started 4"),
        (SLURM_ARRAY | {"SLURM_ARRAY_TASK_MAX": "7"}, "use --array=1-4"),
        (TORCHRUN | {"RANK": "first"}, r"\$RANK"),
        (TORCHRUN | {"RANK": "4"}, "has ranks 0 to 3"),
    ],
)
def test_contradictions_are_explained(environ, complaint):
    with pytest.raises(ChainlabError, match=complaint):
        detect_placement(environ, 2)


def test_a_task_number_is_a_rank_under_any_dispatcher():
    assert placement_of_job(2, 3, {}).rank == 1
    assert not placement_of_job(2, 3, SGE_ARRAY | {"CHAINLAB_LOCAL_RUN": "outer"}).one_host
    assert placement_of_job(1, 3, SGE_ARRAY).run_id != placement_of_job(1, 3, SLURM_ARRAY).run_id
    with pytest.raises(ChainlabError, match="--job is 0"):
        placement_of_job(0, 3, {})


def test_a_local_dispatch_hides_the_outer_job(tmp_path):
    (tmp_path / "show.py").write_text("import json, os; print(json.dumps(dict(os.environ)))")
    outer = os.environ | TORCHRUN | MPIRUN | SRUN | SLURM_ARRAY | SGE_ARRAY
    command = [*DISPATCH, "JOB=1:2", "JOB.log", sys.executable, "show.py", ">JOB.json"]
    succeed(command, cwd=tmp_path, env=outer)

    first, second = (json.loads((tmp_path / f"{task}.json").read_text()) for task in (1, 2))
    assert detect_placement(first, 4) is None
    place = placement_of_job(2, 2, second)
    assert (place.local_rank, place.one_host) == (1, True)
    assert place.run_id == placement_of_job(1, 2, first).run_id
