"""Hashes of whole files, kept in the work directory so that a corpus is not read at every run.

A file's size and times only say whether to read it again. What counts is its content, so a file
that was moved, copied or touched has the hash that it had.
"""

import atexit
import hashlib
import json
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.files.atomic import atomic_writer
from chainlab.files.disk_table import DiskTable
from chainlab.files.folders import STATE_DIR, visible_files

KNOWN_HASHES = STATE_DIR / "hashes.2.sqlite"
_FIRST_VERSION = STATE_DIR / "hashes.1.json"
# Some file systems count time in seconds, so a file this fresh can change and keep its times.
_FRESH_NANOSECONDS = 2 * 10**9

_unsaved = DiskTable[tuple[str, str]]()
_lock = threading.Lock()  # from Python 3.12 on, threads cannot share a connection's statements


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
    with _lock:
        known = _look_up(key)
    if known and known[0] == stamp:
        return known[1]
    is_fresh = time.time_ns() - status.st_ctime_ns < _FRESH_NANOSECONDS
    result = compute(path)
    if not is_fresh:
        with _lock:
            _unsaved[key] = stamp, result
    return result


def save_hashes() -> None:
    """Keep the new hashes for later processes, if the current folder is a work directory."""
    # The file is replaced and never changed, since SQLite's locks do not hold on every NFS.
    with suppress(ChainlabError, OSError, sqlite3.Error):  # on a full disk, they are computed again
        if not (_unsaved and STATE_DIR.is_dir()):
            return
        with atomic_writer(KNOWN_HASHES) as stream:
            try:
                shutil.copyfile(KNOWN_HASHES, stream.name)
                _add_unsaved(stream.name)
            except (FileNotFoundError, sqlite3.Error):  # there is none yet, or it is damaged
                stream.truncate(0)
                _add_unsaved(stream.name)
        _FIRST_VERSION.unlink(missing_ok=True)


def _add_unsaved(file: str) -> None:
    with closing(sqlite3.connect(f"{Path(file).absolute().as_uri()}?nolock=1", uri=True)) as saved:
        saved.execute("PRAGMA journal_mode = OFF")
        saved.execute(
            "CREATE TABLE IF NOT EXISTS hashes (key PRIMARY KEY, stamp, hash) WITHOUT ROWID"
        )
        rows = ((os.fsencode(key), *known) for key, known in _unsaved.items())
        saved.executemany("INSERT OR REPLACE INTO hashes VALUES (?, ?, ?)", rows)
        saved.commit()


def _look_up(key: str) -> tuple[str, str] | None:
    """The file's stamp when it was last read, and its hash then."""
    saved, known = _saved(), _unsaved.get(key, None)
    if saved and not known:
        with suppress(sqlite3.Error):
            query = "SELECT stamp, hash FROM hashes WHERE key = ?"
            known = saved.execute(query, [os.fsencode(key)]).fetchone()
    return known


@cache
def _saved() -> sqlite3.Connection | None:
    address = f"{KNOWN_HASHES.absolute().as_uri()}?mode=ro&immutable=1"
    try:
        saved = sqlite3.connect(address, uri=True, check_same_thread=False)
    except sqlite3.Error:
        _upgrade()
        return None
    atexit.register(saved.close)
    return saved


def _upgrade() -> None:
    """Take over the hashes of the first format, so that the corpus is not read again."""
    with suppress(OSError, ValueError):
        _unsaved.update(dict(json.loads(_FIRST_VERSION.read_bytes())).items())


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
