"""How many cores there are to work on."""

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
