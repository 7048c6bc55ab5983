"""A lock on a directory that works across hosts, on any file system, whatever their clocks say.

`flock` is unreliable on network file systems, so the lock is a file, created exclusively, that
names its holder and carries a counter which the holder keeps raising. It also names its directory,
so that in a copy of that directory it locks nothing.
"""

import errno
import json
import logging
import os
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from chainlab.errors import ChainlabError
from chainlab.jobs.host import process_space, start_tick
from chainlab.jobs.location import Location

FORMAT_VERSION = 1
EXPIRY_SECONDS = 30.0
_BEATS_PER_EXPIRY = 15

logger = logging.getLogger(__name__)


class Holder(NamedTuple):
    """The first line of a lock file. The second is the heartbeat."""

    host: str
    pid: int
    process_space: str
    start_tick: int | None
    token: str
    note: Any
    location: Location | None = None

    @classmethod
    def parse(cls, content: bytes) -> Self | None:
        """None for a file that is half written or of another version: its beat alone must tell."""
        try:
            record = json.loads(content.partition(b"\n")[0])
            if record["version"] != FORMAT_VERSION:
                return None
            location = Location(*record["location"]) if "location" in record else None
            return cls(**record["holder"], location=location)
        except (ValueError, TypeError, KeyError):
            return None

    def encode(self) -> bytes:
        holder = self._asdict()
        location = holder.pop("location")  # apart, where earlier releases pass over it
        record = {"version": FORMAT_VERSION, "holder": holder, "location": location}
        return json.dumps(record).encode()

    def is_running_in(self, directory: Path) -> bool | None:
        """None if it is on another host, where we cannot look."""
        if self.location and self.location.is_elsewhere(directory):
            return False
        if self.process_space != process_space():
            return None
        return start_tick(self.pid) == self.start_tick


class LockHeldError(ChainlabError):
    """A live process holds the lock."""

    def __init__(self, directory: Path, name: str, holder: Holder | None) -> None:
        who = f"process {holder.pid} on {holder.host}" if holder else "an unknown process"
        super().__init__(
            f"{directory} is in use by another '{name}': {who}. "
            "Wait for it to end, stop it, or choose another directory."
        )
        self.holder = holder


class DirectoryLock:
    """Holds `directory/.NAME.lock` within a `with` block, or raises LockHeldError.

    A holder that died on this host is replaced at once; one on another host, after we have
    watched its heartbeat stand still for `expiry` seconds. `while_waiting` is called often in
    that time, and may raise. `note` is any JSON value, for other processes to read.
    """

    def __init__(
        self,
        directory: Path,
        name: str,
        *,
        note: Any = None,
        expiry: float = EXPIRY_SECONDS,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> None:
        self.path = _lock_path(directory, name)
        self._name = name
        self._expiry = expiry
        self._while_waiting = while_waiting
        host, pid, token = os.uname().nodename, os.getpid(), os.urandom(8).hex()
        self._holder = Holder(host, pid, process_space(), start_tick(pid), token, note)

    def __enter__(self) -> Self:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._signature = self._holder._replace(location=Location.of(self.path.parent)).encode()
        self._file = self._take(self.path)
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, name="lock heartbeat", daemon=True)
        self._heartbeat.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._released.set()
        self._heartbeat.join()
        with suppress(OSError):  # on NFS, if the file is gone
            os.close(self._file)
        if self._is_ours():
            self.path.unlink(missing_ok=True)

    def check(self) -> None:
        """Raise if the lock is no longer ours. Call it before writing what the lock protects."""
        if not self._is_ours():
            raise ChainlabError(
                f"{self.path}: this process has lost its lock, which was deleted or taken over "
                "while the process stood still. It stops so that it overwrites nobody's work."
            )

    def _is_ours(self) -> bool:
        return (_read(self.path) or b"").startswith(self._signature)

    def _take(self, path: Path) -> int:
        """Make `path` our file, and return its descriptor."""
        while True:
            with suppress(FileExistsError):
                return self._create(path)
            stale = self._read_stale(path)
            if stale is None:
                continue
            # The right to replace this very content is itself a lock, so only one contender
            # gets it; a later one gets it only after the content has changed.
            claim = path.with_name(f"{path.name}.{zlib.crc32(stale):08x}")
            descriptor = self._take(claim)
            if _read(path) == stale:
                claim.replace(path)
                return descriptor
            os.close(descriptor)
            claim.unlink()

    def _create(self, path: Path) -> int:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
        try:
            self._write(descriptor, beat=0)
        except OSError:
            os.close(descriptor)
            path.unlink()
            raise
        return descriptor

    def _read_stale(self, path: Path) -> bytes | None:
        """The content of a dead holder's file; None if we must look again. Raise if it lives."""
        content = _read(path)
        if content is None:
            return None
        holder = Holder.parse(content)
        running = holder.is_running_in(path.parent) if holder else None
        if running is None:
            latest = self._await_change(path, content)
            if latest != content and not (content and latest and Holder.parse(latest) == holder):
                return None  # no heartbeat: the file was new, or has changed hands
            running = latest != content
        if running:
            raise LockHeldError(self.path.parent, self._name, holder)
        return content

    def _await_change(self, path: Path, content: bytes) -> bytes | None:
        """Read the file until it changes or has expired."""
        began, announced = time.monotonic(), False
        while True:
            waited = time.monotonic() - began
            if (latest := _read(path)) != content or waited > self._expiry:
                return latest
            if waited > self._expiry / 5 and not announced:
                logger.warning(f"{path}: its holder is silent; it expires in {self._expiry:g} s")
                announced = True
            self._while_waiting()
            time.sleep(self._expiry / 200)

    def _beat(self) -> None:
        beat = 0
        while not self._released.wait(self._expiry / _BEATS_PER_EXPIRY):
            beat += 1
            with suppress(OSError):  # the file server may come back
                self._write(self._file, beat)

    def _write(self, descriptor: int, beat: int) -> None:
        # Through our own descriptor, so that we can never write into a successor's file.
        os.pwrite(descriptor, b"%s\n%d\n" % (self._signature, beat), 0)
        os.fsync(descriptor)


class LockObserver:
    """Watches a lock without contending for it."""

    def __init__(self, directory: Path, name: str) -> None:
        self._path = _lock_path(directory, name)
        self._previous = b""

    def live_holder(self) -> Holder | None:
        """The holder, if it is known to live. One on another host must beat between two calls."""
        previous, self._previous = self._previous, _read(self._path) or b""
        holder = Holder.parse(self._previous)
        if holder is None:
            return None
        running = holder.is_running_in(self._path.parent)
        if running is None:
            running = previous != self._previous and Holder.parse(previous) == holder
        return holder if running else None


def _lock_path(directory: Path, name: str) -> Path:
    return directory / f".{name}.lock"


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ESTALE):
            return None
        raise
