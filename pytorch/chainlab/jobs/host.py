"""This machine's processes, as /proc shows them."""

import os
from pathlib import Path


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
