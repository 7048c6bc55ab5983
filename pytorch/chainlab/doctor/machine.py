"""The checks of the system around Python. Each says what it found, or raises with the cure."""

import os
import platform
import shutil
from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.files.cache import cache_dir
from chainlab.jobs.orphans import SCHEDULERS
from chainlab.kaldi.pipes import run_kaldi
from chainlab.kaldi.programs import find_program
from chainlab.kernels.cores import usable_cores

_OLDEST_GLIBC = (2, 28)
_MIN_DISK, _MIN_SHARED_MEMORY = 2 * 10**9, 32 * 2**20
_SUBMITTERS = {"sge": "qsub", "slurm": "sbatch"}


def python() -> str:
    library, version = platform.libc_ver()
    if library != "glibc" or tuple(map(int, version.split("."))) < _OLDEST_GLIBC:
        raise ChainlabError(
            f"torch needs glibc 2.28 or newer, and this system has {library or 'none'} {version}; "
            "use a newer system, or a container"
        )
    return f"{platform.python_version()}, glibc {version}, {usable_cores()} usable core(s)"


def kaldi() -> str:
    """It is installed now, if it is not yet."""
    run_kaldi(["copy-feats", "--help"])
    find_program("fstcompile")
    return str(Path(find_program("nnet3-chain-get-egs")).parent)


def scheduler() -> str:
    found = [name for name, program in _SUBMITTERS.items() if shutil.which(program)]
    wanted = os.environ.get("CHAINLAB_CMD", "").replace("=", " ").split()
    if not (used := [name for name in _SUBMITTERS if name in wanted]):
        others = f"; cmd.sh could name {' or '.join(found)}" if found else ""
        return f"jobs run on this machine{others}"
    SCHEDULERS[used[0]].states("chainlab-doctor")
    return f"{used[0]} answers"


def disk() -> str:
    found = []
    cures = {Path.cwd(): "choose another --work-dir", cache_dir(): "set CHAINLAB_CACHE"}
    for folder, cure in cures.items():
        nearest = next(filter(Path.exists, (folder, *folder.parents)))
        free = shutil.disk_usage(nearest).free
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise ChainlabError(f"you may not write in {nearest}; {cure}")
        if free < _MIN_DISK:
            raise ChainlabError(f"{folder} has only {free / 1e9:.1f} GB free; make room, or {cure}")
        found.append(f"{free / 1e9:.0f} GB free in {folder}")
    return ", ".join(found)


def shared_memory() -> str:
    free = shutil.disk_usage("/dev/shm").free if Path("/dev/shm").is_dir() else 0
    if free < _MIN_SHARED_MEMORY:
        raise ChainlabError(
            f"/dev/shm has {free >> 20} MB free, which ranks on one host need to talk through; "
            "start the container with --shm-size=1g"
        )
    return f"{free >> 20:,} MB free"
