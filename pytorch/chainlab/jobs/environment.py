"""The environment variables by which launchers tell a process its place, and their hand-down."""

import os
from collections.abc import Mapping

# Shared by the processes of one local launch, all on this host, and by no others.
LOCAL_RUN = "CHAINLAB_LOCAL_RUN"
# The process id of the `chainlab train` that started this rank.
LAUNCHER = "CHAINLAB_LAUNCHER"

_SPINS = 1000

_PLACE_PREFIXES = ("SGE_TASK_", "SLURM_ARRAY_", "SLURM_STEP_", "OMPI_COMM_WORLD_", "TORCHELASTIC_")
_PLACE_NAMES = {
    *(LOCAL_RUN, LAUNCHER),
    *("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"),
    *("SLURM_PROCID", "SLURM_LOCALID"),
}

# True only of this host, this shell, or a scheduler's job that we are running in.
_UNPORTABLE_NAMES = {
    *("HOSTNAME", "CUDA_VISIBLE_DEVICES", "TMPDIR", "TMP", "XDG_RUNTIME_DIR"),
    *("PWD", "OLDPWD", "SHLVL", "SHELLOPTS", "BASHOPTS", "UID", "EUID", "PPID", "_"),
    *("JOB_ID", "JOB_NAME", "JOB_SCRIPT", "QUEUE", "NSLOTS", "NHOSTS", "PE", "PE_HOSTFILE"),
}
_SLURM_CLIENT_SETTINGS = {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT"}


def without_placement(environ: Mapping[str, str]) -> dict[str, str]:
    """A copy in which our children cannot mistake our place in some outer job for their own."""
    return {
        name: value
        for name, value in environ.items()
        if name not in _PLACE_NAMES and not name.startswith(_PLACE_PREFIXES)
    }


def portable_environment(environ: Mapping[str, str]) -> dict[str, str]:
    """A copy to hand to a scheduler, for jobs on other hosts."""
    return {
        name: value
        for name, value in without_placement(environ).items()
        if name not in _UNPORTABLE_NAMES
        and (not name.startswith("SLURM") or name in _SLURM_CLIENT_SETTINGS)
    }


def limit_spinning() -> None:
    """Call it before torch is loaded, which reads this. The user's own choice prevails.

    By default an OpenMP thread spins for milliseconds while it waits. On a busy machine, that
    keeps the very thread that it waits for from a core.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", str(_SPINS))


def local_run_environment(threads: int) -> dict[str, str]:
    """For processes that we start together on this host. The user's thread count prevails."""
    return {
        "OMP_NUM_THREADS": str(threads),
        **without_placement(os.environ),
        LOCAL_RUN: os.urandom(8).hex(),
    }
