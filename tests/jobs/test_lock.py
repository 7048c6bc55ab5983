import json
import os
import shutil
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from chainlab.errors import ChainlabError
from chainlab.jobs import lock as lock_module
from chainlab.jobs.lock import DirectoryLock, LockHeldError, LockObserver
from jobs.processes import run, wait_for

DIE_HOLDING = (
    "import os, sys; from pathlib import Path; from chainlab.jobs.lock import DirectoryLock;"
    "DirectoryLock(Path(sys.argv[1]), 'job').__enter__(); os.kill(os.getpid(), 9)"
)


@pytest.fixture
def stale(tmp_path):
    """The lock file of a process that was killed on this host."""
    assert run([sys.executable, "-c", DIE_HOLDING, tmp_path]).returncode == -9
    return tmp_path / ".job.lock"


def move_to_another_host(monkeypatch):
    monkeypatch.setattr(lock_module, "process_space", lambda: "elsewhere")


def test_a_second_holder_is_refused_until_the_first_leaves(tmp_path):
    with DirectoryLock(tmp_path, "job"), DirectoryLock(tmp_path, "other job"):
        who = f"process {os.getpid()} on {os.uname().nodename}"
        with pytest.raises(LockHeldError, match=who), DirectoryLock(tmp_path, "job"):
            pass
    with DirectoryLock(tmp_path, "job") as lock:
        lock.check()
    assert not list(tmp_path.iterdir())


def test_a_dead_holder_on_this_host_is_replaced_at_once(stale):
    with DirectoryLock(stale.parent, "job", while_waiting=pytest.fail) as lock:
        lock.check()


@pytest.mark.parametrize("clock_error", [-1e6, 1e6])
def test_a_dead_holder_on_another_host_expires_by_our_clock(stale, monkeypatch, clock_error):
    os.utime(stale, (time.time() + clock_error,) * 2)
    move_to_another_host(monkeypatch)
    began = time.monotonic()
    with DirectoryLock(stale.parent, "job", expiry=0.4):
        assert 0.4 <= time.monotonic() - began < 20


def test_a_live_holder_on_another_host_is_known_by_its_heartbeat(tmp_path, monkeypatch):
    with DirectoryLock(tmp_path, "job", expiry=1, note={"port": 7}) as first:
        move_to_another_host(monkeypatch)
        os.utime(first.path, (0, 0))
        with pytest.raises(LockHeldError), DirectoryLock(tmp_path, "job"):
            pass
        assert wait_for(LockObserver(tmp_path, "job").live_holder).note == {"port": 7}


def test_an_observer_is_not_misled_by_a_dead_holder(stale, monkeypatch):
    observer = LockObserver(stale.parent, "job")
    assert observer.live_holder() is None
    move_to_another_host(monkeypatch)
    assert observer.live_holder() is None


def test_a_holder_that_stood_still_learns_of_its_loss_and_harms_no_one(tmp_path, monkeypatch):
    frozen = DirectoryLock(tmp_path, "job", expiry=1e6).__enter__()
    move_to_another_host(monkeypatch)
    with DirectoryLock(tmp_path, "job", expiry=0.1) as successor:
        with pytest.raises(ChainlabError, match="lost its lock"):
            frozen.check()
        frozen.__exit__()
        successor.check()


@pytest.mark.parametrize("other_host", [False, True])
@pytest.mark.parametrize("copy_file", [shutil.copy2, os.link])
def test_a_copied_lock_locks_nothing(tmp_path, monkeypatch, other_host, copy_file):
    with DirectoryLock(tmp_path / "original", "job", expiry=0.15) as original:
        copy = shutil.copytree(tmp_path / "original", tmp_path / "copy", copy_function=copy_file)
        if other_host:
            move_to_another_host(monkeypatch)
        assert LockObserver(copy, "job").live_holder() is None
        with DirectoryLock(copy, "job", while_waiting=pytest.fail) as lock:
            lock.check()
        original.check()


def test_a_directory_stays_locked_under_any_name(tmp_path):
    with DirectoryLock(tmp_path / "original", "job"):
        (tmp_path / "link").symlink_to("original")
        with pytest.raises(LockHeldError), DirectoryLock(tmp_path / "link", "job"):
            pass
        renamed = (tmp_path / "original").rename(tmp_path / "renamed")
        with pytest.raises(LockHeldError), DirectoryLock(renamed, "job"):
            pass


@pytest.mark.parametrize("writer", ["release 0.1.0", "a host with other inodes"])
def test_a_lock_that_may_be_this_directorys_is_respected(tmp_path, writer):
    with DirectoryLock(tmp_path, "job", expiry=1e6) as lock:
        record = json.loads(lock.path.read_text().splitlines()[0])
        path, inode = record.pop("location")
        if writer != "release 0.1.0":
            record["location"] = [path, inode + 1]
        lock.path.write_text(json.dumps(record))
        with pytest.raises(LockHeldError), DirectoryLock(tmp_path, "job", expiry=0.1):
            pass


def test_a_half_written_lock_expires(tmp_path):
    (tmp_path / ".job.lock").touch()
    with DirectoryLock(tmp_path, "job", expiry=0.1) as lock:
        lock.check()


def test_a_contender_that_died_while_taking_over_blocks_no_one(stale):
    claim = stale.with_name(f"{stale.name}.{zlib.crc32(stale.read_bytes()):08x}")
    claim.write_bytes(stale.read_bytes())
    with DirectoryLock(stale.parent, "job"):
        assert list(stale.parent.iterdir()) == [stale]


def test_exactly_one_of_many_contenders_wins_a_stale_lock(stale):
    content, contenders = stale.read_bytes(), 6
    together = threading.Barrier(contenders, timeout=60)

    def contend(_):
        together.wait()
        try:
            with DirectoryLock(stale.parent, "job", expiry=5) as lock:
                together.wait()
                lock.check()
                return True
        except LockHeldError:
            together.wait()
            return False

    with ThreadPoolExecutor(contenders) as pool:
        for _ in range(30):
            stale.write_bytes(content)
            assert sum(pool.map(contend, range(contenders))) == 1
