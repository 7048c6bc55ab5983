"""Files of JSON objects, one after another: a line each, or in a list."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chainlab.errors import InputError
from chainlab.files.text import read_lines, read_start

_START_OF_OBJECT = re.compile(r"[^][,\s]")
_FIRST_OBJECT = re.compile(r'^[ \t]*\[?[ \t]*{\s*"', re.MULTILINE)
_KEY = re.compile(r'"([^"\\]{1,60})"\s*:')
# Numbers stay as they were written, so that the speaker 007 and the word 1.50 do.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def first_keys(path: Path) -> list[str] | None:
    """The keys of the first objects, at any depth, or None if no line starts with an object."""
    start = read_start(path)
    return _KEY.findall(start) if _FIRST_OBJECT.search(start) else None


def read_objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each with the number of its first line."""
    text = "".join(f"{line}\n" for _, line in read_lines(path))
    line, counted, end = 1, 0, 0
    while found := _START_OF_OBJECT.search(text, end):
        start = found.start()
        line, counted = line + text.count("\n", counted, start), start
        try:
            fields, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise InputError(path, "expected one whole JSON object on each line", line=line)
        yield line, fields
