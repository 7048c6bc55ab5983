"""Where downloads are kept, so that work directories share them."""

import fcntl
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from shutil import rmtree

_MARKER = ".complete"


def cache_dir() -> Path:
    if chosen := os.environ.get("CHAINLAB_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chainlab"


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, which `fill` makes unless an earlier call finished it.

    It is filled in place, because conda packages record the folder that they are installed in.
    """
    folder = cache_dir() / name
    marker = folder / _MARKER
    if not marker.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_name(f".{folder.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not marker.exists():
                rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                marker.touch()
    return folder


def discard(folder: Path) -> None:
    """Remove one of the cache's folders, so that it is filled again when it is next asked for."""
    (folder / _MARKER).unlink(missing_ok=True)
    rmtree(folder, ignore_errors=True)


def digest_of(content: bytes) -> str:
    """A short hash, for the name of something in the cache."""
    return hashlib.sha256(content).hexdigest()[:12]
