"""Kaldi's programs, piped together with no shell. Their chatter is shown only if one fails."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO, Literal, cast

from chainlab.errors import ChainlabError
from chainlab.kaldi.programs import find_program

Command = Sequence[object]

_SHOWN_LOG_LINES = 8


def run_kaldi(*commands: Command, cwd: Path | None = None) -> bytes:
    """What the last of the piped commands prints."""
    with kaldi_pipe("from", *commands, cwd=cwd) as output:
        return output.read()


@contextmanager
def kaldi_pipe(
    direction: Literal["from", "to"],
    *commands: Command,
    cwd: Path | None = None,
) -> Iterator[BinaryIO]:
    """The last command's output, or the first one's input."""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    with ExitStack() as stack:
        started: list[tuple[subprocess.Popen[bytes], IO[bytes]]] = []
        try:
            source: IO[bytes] | int | None = subprocess.PIPE if direction == "to" else None
            for number, (name, *arguments) in enumerate(commands, 1):
                chatter = stack.enter_context(tempfile.TemporaryFile())
                process = subprocess.Popen(
                    [find_program(str(name)), *map(str, arguments)],
                    stdin=source,
                    stdout=subprocess.PIPE
                    if number < len(commands) or direction == "from"
                    else None,
                    stderr=chatter,
                    cwd=cwd,
                    env=environment,
                )
                if started:
                    cast(BinaryIO, source).close()  # or a writer would never see its reader end
                started.append((process, chatter))
                source = process.stdout
            pipe = cast(BinaryIO, started[0][0].stdin or source)
            with suppress(BrokenPipeError), pipe:  # the program's own message says more
                yield pipe
        except BaseException:
            for process, _ in started:
                process.kill()
                process.wait()
            raise
        if failed := [each for each in started if each[0].wait()]:
            raise _failure(*min(failed, key=lambda each: each[0].returncode == -signal.SIGPIPE))


def _failure(process: subprocess.Popen[bytes], chatter: IO[bytes]) -> ChainlabError:
    chatter.seek(0)
    lines = chatter.read().decode(errors="replace").partition("\n[ Stack-Trace")[0]
    shown = "\n".join(lines.strip().splitlines()[-_SHOWN_LOG_LINES:])
    return ChainlabError(f"{Path(cast(list[str], process.args)[0]).name} failed:\n{shown}")
