"""Starting and awaiting processes in tests. Time limits are generous: CI machines are busy."""

import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from chainlab.jobs.host import start_tick

TIMEOUT = 90
CHAINLAB = str(Path(sys.executable).with_name("chainlab"))
DISPATCH = (CHAINLAB, "dispatch")


def wait_for(condition, seconds=TIMEOUT):
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.02)
    return value


def wait_for_files(directory, *names):
    wait_for(lambda: all((directory / name).exists() for name in names))


def read_pid(path):
    return int(wait_for(lambda: path.exists() and path.read_text().strip()))


def is_alive(pid):
    return start_tick(pid) is not None


@contextmanager
def background(argv, **options):
    """A process whose output is captured, and which is killed when the block ends."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([str(word) for word in argv], text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process, seconds=TIMEOUT):
    stdout, stderr = process.communicate(timeout=seconds)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(argv, seconds=TIMEOUT, **options):
    with background(argv, **options) as process:
        return finish(process, seconds)


def succeed(argv, seconds=TIMEOUT, **options):
    result = run(argv, seconds, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


_SLOW_SAVER = """
import os, signal, sys, time
from pathlib import Path

stops = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, stops)
Path(f"pid.{sys.argv[1]}").write_text(str(os.getpid()))
signum = signal.sigwait(stops)
time.sleep(0.3)
Path(f"saved.{sys.argv[1]}").write_text(signum.name)
sys.exit(128 + signum)
"""


def write_slow_saver(directory):
    """`./saver NAME` stands in for a trainer: told to stop, it takes a moment to write a file."""
    # Python's path may hold a space, which a #! line cannot.
    python = shlex.join([sys.executable, "-S", "-c", _SLOW_SAVER])
    script = directory / "saver"
    script.write_text(f'#!/bin/sh\nexec {python} "$@"\n')
    script.chmod(0o755)
