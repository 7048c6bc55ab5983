"""Files of JSON objects, one after another: a line each, or in a list."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chainlab.errors import InputError
from chainlab.files.text import read_lines, read_start

_START_OF_OBJECT = re.compile(r"[^][,\s]")
_KEY = re.compile(r'"([^"\\]{1,60})"\s*:')
# Numbers stay as they were written, so that the speaker 007 and the word 1.50 do.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def first_keys(path: Path) -> list[str] | None:
    """The keys of the first object, or None if the file does not start as JSON objects do."""
    start = read_start(path)
    if not (found := re.match(r"\s*\[?\s*{", start)):
        return None
    try:
        return list(_DECODER.raw_decode(start, found.end() - 1)[0])
    except (ValueError, RecursionError):  # it is long, or faulty, which reading it will say
        return _KEY.findall(start[found.end() :].partition("\n")[0])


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
