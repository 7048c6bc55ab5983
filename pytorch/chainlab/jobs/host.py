"""What this machine has: its cores, and its processes as /proc shows them."""

import math
import os
from pathlib import Path


def usable_cores() -> int:
    """The cores that this process may use, within its CPU set, its job's slots and its quota."""
    slots = (os.environ.get(name, "") for name in ("NSLOTS", "SLURM_CPUS_PER_TASK"))
    cores = min([len(os.sched_getaffinity(0)), *(int(x) or 1 for x in slots if x.isdecimal())])
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):  # no such controller, or a quota of "max"
        return cores


def process_space() -> str:
    """Names the realm in which a process id means something: one boot of one container."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return f"{boot} {Path('/proc/self/ns/pid').readlink()}"


def start_tick(pid: int) -> int | None:
    """When a live process began, which tells it from a later one with its id. None if dead."""
    try:
        status = Path(f"/proc/{pid}/stat").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return None
    state, *fields = status.rpartition(b")")[2].split()
    return None if state in (b"Z", b"X") else int(fields[18])


def group_members(group: int) -> set[int]:
    """The live processes of a process group.

    Signal 0 cannot answer this: it also finds zombies, which containers often never reap.
    """
    pids = (int(entry.name) for entry in os.scandir("/proc") if entry.name.isdecimal())
    return {pid for pid in pids if _group_of(pid) == group and start_tick(pid) is not None}


def _group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None
