"""Kaldi's ways of naming a table to read: `ark:FILE`, `scp:FILE`, `ark:COMMAND |`, `ark:-`."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from chainlab.errors import InputError
from chainlab.files.trust import refusal
from chainlab.kaldi.archive import archive_keys, expect_binary, open_input
from chainlab.kaldi.binary import BinaryReader

_OPTION = r"(?:bg|b|t|n?o|n?p|n?s|n?cs)"
_RSPECIFIER = re.compile(rf"(?:{_OPTION},)*(ark|scp)(?:,{_OPTION})*:(.*)", re.DOTALL)
_FILE_AND_OFFSET = re.compile(r"(.*):([0-9]{1,18})")


def table_entries(rspecifier: str, trust_code: bool = False) -> Iterator[tuple[str, BinaryReader]]:
    """Yield each key with a reader placed at its object, which the caller must consume.

    Kaldi's options, as in `ark,s,cs:`, are accepted and change nothing. A bare path is a script
    file if it ends in `.scp`, else an archive, and is never run as a command. A command
    within a script file is run only with `trust_code`.
    """
    if match := _RSPECIFIER.fullmatch(rspecifier):
        is_script, name = match[1] == "scp", match[2].strip()
    else:
        is_script, name = rspecifier.endswith(".scp"), rspecifier
    with _open_source(name) if match else open_input(name) as stream:
        if is_script:
            yield from _script_entries(stream, name, trust_code)
        else:
            reader = BinaryReader(stream, name)
            yield from ((key, reader) for key in archive_keys(reader))


def _script_entries(
    script: BinaryIO, name: str, trust_code: bool
) -> Iterator[tuple[str, BinaryReader]]:
    for number, line in enumerate(script, start=1):
        fields = line.strip().split(maxsplit=1)
        if not fields:
            continue
        if len(fields) != 2 or b"\0" in line:
            raise InputError(name, "expected a key and a place, as in `key x.ark:12`", line=number)
        key, place = (field.decode("utf-8", "surrogateescape") for field in fields)
        if place.endswith("|") and not trust_code:
            raise refusal(name, number, place, "trust_code=True")
        match = _FILE_AND_OFFSET.fullmatch(place)
        source, offset = (match[1], int(match[2])) if match else (place, 0)
        with open_input(source) if match else _open_source(source) as stream:
            if offset:
                stream.seek(offset)
            reader = BinaryReader(stream, source, offset)
            expect_binary(reader)
            yield key, reader


@contextmanager
def _open_source(name: str) -> Iterator[BinaryIO]:
    if name == "-":
        yield sys.stdin.buffer
    elif name.endswith("|"):
        # Leaving early closes the pipe, which ends the command at its next write.
        with subprocess.Popen(name[:-1], shell=True, stdout=subprocess.PIPE) as command:
            yield cast(BinaryIO, command.stdout)
        if command.returncode:
            problem = f"the command exited with status {command.returncode}; see its messages"
            raise InputError(name, problem)
    else:
        with open_input(name) as stream:
            yield stream
