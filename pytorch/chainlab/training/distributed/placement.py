"""Which rank this process is, as told by whatever started it."""

from collections.abc import Mapping
from dataclasses import dataclass

from chainlab.errors import ChainlabError
from chainlab.jobs.environment import LOCAL_RUN

Environ = Mapping[str, str]


@dataclass(frozen=True)
class Placement:
    """One process's place among those that train a model together."""

    rank: int
    world_size: int
    local_rank: int | None = None  # among the ranks on this host, if the launcher says
    run_id: str = ""  # shared by the ranks of this launch and no other; empty if there is none
    one_host: bool = False  # whether all ranks are known to be on this host
    launcher: str = "the launcher"  # for messages

    def __post_init__(self) -> None:
        if not 0 <= self.rank < self.world_size:
            raise ChainlabError(
                f"{self.launcher} made this process rank {self.rank}, "
                f"but a world size of {self.world_size} has ranks 0 to {self.world_size - 1}"
            )


def detect_placement(environ: Environ, world_size: int | None) -> Placement | None:
    """This process's rank, or None if it is none. `world_size` is the user's setting, if any.

    Launchers nest, as in `srun torchrun`, so the innermost is asked first. An array's tasks are
    ranks only if the user asks for several: most arrays are sweeps of unrelated trainings.
    """
    found = _torchrun(environ) or _mpirun(environ) or _srun(environ)
    if found is None and world_size is not None and world_size > 1:
        found = _slurm_array(environ) or _grid_engine_array(environ)
    if found is None:
        return None
    if world_size not in (None, found.world_size):
        raise ChainlabError(
            f"train.world_size is {world_size}, but {found.launcher} started {found.world_size} "
            "process(es). Make the two agree; or, if each process is to run a training of its "
            "own, put `chainlab dispatch LOG` before the command."
        )
    return found if found.world_size > 1 else None


def placement_of_job(task: int, world_size: int, environ: Environ) -> Placement:
    """The place of task `task`, counted from 1, in an array that has one task for each rank."""
    if not 1 <= task <= world_size:
        raise ChainlabError(f"--job is {task}, but must be from 1 to the world size, {world_size}")
    # A local dispatch hides an outer array's variables, so any that we see are the inner ones.
    if "SLURM_ARRAY_JOB_ID" in environ:
        return Placement(task - 1, world_size, run_id=f"slurm {environ['SLURM_ARRAY_JOB_ID']}")
    if "SGE_TASK_ID" in environ:
        return Placement(task - 1, world_size, run_id=f"sge {environ.get('JOB_ID')}")
    if LOCAL_RUN in environ:
        return Placement(task - 1, world_size, task - 1, environ[LOCAL_RUN], one_host=True)
    return Placement(task - 1, world_size)


def _torchrun(environ: Environ) -> Placement | None:
    if "RANK" not in environ or "WORLD_SIZE" not in environ:
        return None
    size = _number(environ, "WORLD_SIZE")
    # The run id alone will not do: unless the user gives one, it may be the word "none".
    names = ("TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT")
    return Placement(
        _number(environ, "RANK"),
        size,
        _number(environ, "LOCAL_RANK") if "LOCAL_RANK" in environ else None,
        run_id=" ".join(environ.get(name, "") for name in names).strip(),
        one_host=environ.get("LOCAL_WORLD_SIZE") == str(size),
        launcher="torchrun",
    )


def _mpirun(environ: Environ) -> Placement | None:
    if "OMPI_COMM_WORLD_RANK" not in environ:
        return None
    size = _number(environ, "OMPI_COMM_WORLD_SIZE")
    return Placement(
        _number(environ, "OMPI_COMM_WORLD_RANK"),
        size,
        _number(environ, "OMPI_COMM_WORLD_LOCAL_RANK"),
        run_id=environ.get("PMIX_NAMESPACE", ""),
        one_host=environ.get("OMPI_COMM_WORLD_LOCAL_SIZE") == str(size),
        launcher="mpirun",
    )


def _srun(environ: Environ) -> Placement | None:
    # Not SLURM_NTASKS, which a batch script has too. A step of one task is merely a shell, and so
    # is one with a terminal, which only its first task gets.
    if environ.get("SLURM_STEP_NUM_TASKS", "1") == "1" or "SLURM_PTY_PORT" in environ:
        return None
    return Placement(
        _number(environ, "SLURM_PROCID"),
        _number(environ, "SLURM_STEP_NUM_TASKS"),
        _number(environ, "SLURM_LOCALID"),
        run_id=f"slurm {environ.get('SLURM_JOB_ID')}.{environ.get('SLURM_STEP_ID')}",
        one_host=environ.get("SLURM_STEP_NUM_NODES") == "1",
        launcher="srun",
    )


def _slurm_array(environ: Environ) -> Placement | None:
    if environ.get("SLURM_ARRAY_TASK_COUNT", "1") == "1":
        return None
    task, first, last, step, count = (
        _number(environ, f"SLURM_ARRAY_TASK_{name}")
        for name in ("ID", "MIN", "MAX", "STEP", "COUNT")
    )
    tasks = range(first, last + 1, max(step, 1))
    if len(tasks) != count or task not in tasks:
        raise ChainlabError(f"ranks need evenly spaced array indices: use --array=1-{count}")
    run_id = f"slurm {environ.get('SLURM_ARRAY_JOB_ID')}"
    return Placement(tasks.index(task), count, run_id=run_id, launcher="the Slurm array")


def _grid_engine_array(environ: Environ) -> Placement | None:
    if environ.get("SGE_TASK_ID", "undefined") == "undefined":
        return None
    task, first, last, step = (
        _number(environ, f"SGE_TASK_{name}") for name in ("ID", "FIRST", "LAST", "STEPSIZE")
    )
    rank, size = (task - first) // step, (last - first) // step + 1
    if size == 1:
        return None
    run_id = f"sge {environ.get('JOB_ID')}"
    return Placement(rank, size, run_id=run_id, launcher="the Grid Engine array")


def _number(environ: Environ, name: str) -> int:
    value = environ.get(name)
    if value is None or not value.isdecimal():
        found = "not set" if value is None else repr(value)
        raise ChainlabError(f"the launcher should have set ${name} to a number, but it is {found}")
    return int(value)
