"""Hashes of whole files, kept in the work directory so that a corpus is not read at every run.

A file's size and times only say whether to read it again. What counts is its content, so a file
that was moved, copied or touched has the hash that it had.
"""

import hashlib
import json
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from chainlab.files.atomic import write_text
from chainlab.files.folders import STATE_DIR, visible_files

KNOWN_HASHES = STATE_DIR / "hashes.1.json"
"""The name has the format's version, so a file of another version is never read."""
# Some file systems count time in seconds, so a file this fresh can change and keep its times.
_FRESH_NANOSECONDS = 2 * 10**9

_unsaved: dict[str, list[str]] = {}


def content_hash(path: Path) -> str | None:
    """Of a file's bytes, or of the names and bytes in a folder. None if `path` is neither."""
    if path.is_dir():
        files = [(str(each.relative_to(path)), content_hash(each)) for each in visible_files(path)]
        return hashlib.sha256(json.dumps(files).encode()).hexdigest()[:24]
    return cached_hash(path, _sha256) if path.is_file() else None


def cached_hash(path: Path, compute: Callable[[Path], str]) -> str:
    """`compute(path)`, which is called only if the file may have changed since the last call."""
    status, key = path.stat(), f"{compute.__name__} {path.absolute()}"
    # Editors and `cp -p` can restore the time of modification, but not that of the last change.
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    known = _unsaved.get(key) or _saved().get(key)
    if known and known[0] == stamp:
        return known[1]
    is_fresh = time.time_ns() - status.st_ctime_ns < _FRESH_NANOSECONDS
    result = compute(path)
    if not is_fresh:
        _unsaved[key] = [stamp, result]
    return result


def save_hashes() -> None:
    """Keep the new hashes for later processes, if the current folder is a work directory."""
    if _unsaved and STATE_DIR.is_dir():
        write_text(KNOWN_HASHES, json.dumps(_saved() | _unsaved))


@cache
def _saved() -> dict[str, list[str]]:
    try:
        return dict(json.loads(KNOWN_HASHES.read_bytes()))
    except (OSError, ValueError):
        return {}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
