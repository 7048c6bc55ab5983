"""Runs a script, and answers each `call` in it by a fork, so that Python starts only once.

usage: python -m chainlab.steps.lib.call_server COMMAND...

A run makes some hundreds of calls, and most take less time than their imports. Here each module is
imported once. A call still has a process of its own, with the caller's files, folder and
environment, so nothing that it changes or caches reaches the next. The script inherits one end of
a pair of sockets, which no other process can reach. `call_client.py` writes the requests to it.
"""

import gc
import marshal
import os
import signal
import socket
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from chainlab.errors import exit_status
from chainlab.jobs.process import STOP_SIGNALS, handling
from chainlab.steps.lib.calling import call, find_function, settings_for

_FILES_IN_A_REQUEST = 5


def serve(command: list[str]) -> int:
    """Return the status of `command`, once all that it started has let go of the socket."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    theirs.set_inheritable(True)
    os.environ.update(
        CHAINLAB_CALL_SOCKET=str(theirs.fileno()),
        CHAINLAB_CALL_CLIENT=str(Path(__file__).with_name("call_client.py")),
        CHAINLAB_PYTHON=sys.executable,
    )
    # Python ignores these two, and its children would too.
    script = os.posix_spawnp(
        command[0], command, os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ)
    )
    theirs.close()
    calls: list[int] = []
    with handling(STOP_SIGNALS, lambda number: os.kill(script, number)):
        while files := socket.recv_fds(ours, 1, _FILES_IN_A_REQUEST)[1]:
            calls = [pid for pid in calls if not os.waitpid(pid, os.WNOHANG)[0]]
            calls.append(_answer(ours, *files))
            for descriptor in files:
                os.close(descriptor)
    for pid in calls:
        os.waitpid(pid, 0)
    return _status_of(script)


def _answer(ours: socket.socket, request: int, reply: int, *streams: int) -> int:
    """Return the process that waits for the call's own, to report even a death by a signal."""
    arguments, folder, environment = marshal.loads(os.pread(request, os.fstat(request).st_size, 0))
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with suppress(Exception):  # the call meets the same error, and shows it
        settings_for(find_function(arguments[0]))
    gc.freeze()  # a collection in the fork would copy all our pages
    if waiter := os.fork():
        return waiter
    try:
        ours.close()
        if not (worker := os.fork()):
            _work(arguments, streams)
        os.write(reply, bytes([_status_of(worker)]))
    finally:
        os._exit(0)


def _work(arguments: Sequence[str], streams: Sequence[int]) -> NoReturn:
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for standard, descriptor in enumerate(streams):
        os.dup2(descriptor, standard)
    try:
        status = exit_status(call, arguments)
    except SystemExit as chosen:
        status = int(chosen.code or 0)
    except Exception:
        traceback.print_exc()
        status = 1
    try:
        sys.stdout.flush()
    except OSError as error:
        print(f"chainlab: error: {error}", file=sys.stderr)
        status = 1
    os._exit(status)


def _status_of(pid: int) -> int:
    """As a shell gives it."""
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return 128 - status if status < 0 else status


if __name__ == "__main__":
    sys.exit(serve(sys.argv[1:]))
