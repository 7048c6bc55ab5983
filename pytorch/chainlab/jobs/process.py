"""Child processes that hear our signals, are waited for in full, and never outlive us."""

import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import IO, Any, Self

from chainlab.jobs.host import group_members

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)

# The dead man's switch. Only we hold the other end of its input, so it reads end-of-file
# however we die, and then kills its own process group.
_GUARD = "trap '' INT TERM HUP USR1 USR2 TSTP TTIN TTOU; echo; read -r _; kill -KILL 0"
INTERRUPTS_BEFORE_KILL = 3
_PR_SET_PDEATHSIG = 1


class ProcessGroup:
    """A command and all that it starts. The group is killed when we close it, or die."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdout: IO[Any] | int | None = None,
        stderr: IO[Any] | int | None = None,
    ) -> None:
        # The guard founds the group, so the command is not unguarded for a moment.
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        try:
            assert self._guard.stdout is not None
            self._guard.stdout.readline()  # from here on it is deaf to the signals we relay
            self._command = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,  # reading the terminal would stop a background group
                stdout=stdout,
                stderr=stderr,
                process_group=self._guard.pid,
            )
        except BaseException:
            self._guard.communicate()
            raise

    def send(self, signum: int) -> None:
        """Signal every process of the group."""
        if self._guard.returncode is None:  # until it is reaped, the group's id cannot be reused
            os.killpg(self._guard.pid, signum)

    def poll(self) -> int | None:
        """The command's status (128 + N for signal N), once the rest of its group has ended too.

        A shell dies of SIGTERM at once, while a trainer below it is still saving its state.
        """
        status = self._command.poll()
        if status == -signal.SIGKILL:
            self.send(signal.SIGKILL)  # its helpers would wait for it for ever
        elif status is None or group_members(self._guard.pid) - {self._guard.pid}:
            return None
        return 128 - status if status < 0 else status

    def close(self) -> None:
        """Kill what is left of the group."""
        if self._guard.returncode is None:
            self.send(signal.SIGKILL)
            self._command.wait()
            self._guard.communicate()


class Supervisor:
    """Starts process groups and, inside its `with` block, passes our signals on to them.

    They may take as long as they need to stop, unless the user presses Ctrl-C three times.
    """

    def __init__(self) -> None:
        self.stop_signal: int | None = None
        self._groups: list[ProcessGroup] = []
        self._interrupts = 0
        self._handlers = handling((*STOP_SIGNALS, signal.SIGTSTP), self._relay)

    def __enter__(self) -> Self:
        self._handlers.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        for group in list(self._groups):
            self.release(group)
        self._handlers.__exit__(None, None, None)

    def adopt(self, group: ProcessGroup) -> ProcessGroup:
        """Take charge of a group that has just been started."""
        self._groups.append(group)
        if self.stop_signal is not None:  # it came while the group was starting
            group.send(self.stop_signal)
        return group

    def release(self, group: ProcessGroup) -> None:
        """Close a group and forget it."""
        self._groups.remove(group)
        group.close()

    def send(self, signum: int) -> None:
        """Signal every group."""
        for group in self._groups:
            group.send(signum)

    def _relay(self, signum: int) -> None:
        if signum == signal.SIGTSTP:
            self._suspend()
            return
        self.stop_signal = self.stop_signal or signum
        self._interrupts += signum == signal.SIGINT
        self.send(signal.SIGKILL if self._interrupts >= INTERRUPTS_BEFORE_KILL else signum)

    def _suspend(self) -> None:
        self.send(signal.SIGTSTP)
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)  # returns after `fg`
        signal.signal(signal.SIGTSTP, handler)
        self.send(signal.SIGCONT)


@contextmanager
def handling(signals: Sequence[int], handler: Callable[[int], None]) -> Iterator[None]:
    """Call `handler` on these signals within the block. Under `nohup`, SIGHUP stays ignored."""

    def handle(signum: int, frame: FrameType | None) -> None:
        handler(signum)

    previous = {
        signum: signal.signal(signum, handle)
        for signum in signals
        if (signum, signal.getsignal(signum)) != (signal.SIGHUP, signal.SIG_IGN)
    }
    try:
        yield
    finally:
        for signum, old_handler in previous.items():
            signal.signal(signum, old_handler)


def die_with_parent(parent: int) -> None:
    """Have the kernel kill us when the process `parent`, which started us, ends."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:  # it has already
        signal.raise_signal(signal.SIGKILL)


def describe_status(status: int) -> str:
    """For example "status 1", or "status 137 (SIGKILL)"."""
    try:
        return f"status {status} ({signal.Signals(status - 128).name})"
    except ValueError:
        return f"status {status}"


def pause(waiting_since: float, longest: float = 0.1) -> None:
    """Sleep between two polls: briefly early in a wait, so that short jobs are seen to end."""
    time.sleep(min(longest, 0.001 + (time.monotonic() - waiting_since) / 20))


def run_supervised(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    output: int | None = None,
) -> int:
    """Run a command until all that it started has ended, and return its shell-style status.

    `output` is a file descriptor for its standard output and error; by default it has ours.
    """
    with Supervisor() as supervisor:
        group = supervisor.adopt(ProcessGroup(argv, cwd=cwd, env=env, stdout=output, stderr=output))
        began = time.monotonic()
        while (status := group.poll()) is None:
            pause(began)
        return status
