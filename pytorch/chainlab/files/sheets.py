"""Tables with named columns, as spreadsheets and scripts save them: CSV, TSV and JSON."""

import csv
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from chainlab.errors import InputError
from chainlab.files.text import read_entries, read_lines

_DELIMITERS = "\t,;|"
_LINES_BEFORE_HEADER = 50
_START_OF_OBJECT = re.compile(r"[^][,\s]")

Columns = Mapping[str, Sequence[str]]
"""What we call each column, and the headings that it goes by, the likeliest first."""


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """Every column, stripped; empty if the file does not have it."""


class NotASheet(InputError):
    """A file without the required columns."""


def read_sheet(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    wanted = " and ".join(f"{name} (or {', '.join(columns[name][:3])})" for name in required)
    _, first = next(read_entries(path), (0, ""))
    reader = _json_rows if re.match(r"\[?\s*({|$)", first) else _delimited_rows
    rows = reader(path, columns, required)
    if (row := next(rows, None)) is None:
        raise NotASheet(path, f"has no rows under a header with the columns {wanted}")
    yield row
    yield from rows


def _places(headings: Sequence[str], columns: Columns) -> dict[str, int]:
    plain = [re.sub(r"[\W_]+", "_", heading.lower()).strip("_") for heading in headings]
    return {
        column: plain.index(present[0])
        for column, names in columns.items()
        if (present := [name for name in names if name in plain])
    }


def _row(line: int, values: Sequence[str], places: Mapping[str, int], columns: Columns) -> Row:
    given = {
        column: values[place].strip() for column, place in places.items() if place < len(values)
    }
    return Row(line, dict.fromkeys(columns, "") | given)


def _json_rows(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    """Objects one after another: a line each, or in a list."""
    text = "".join(f"{line}\n" for _, line in read_lines(path))
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    line, counted, end = 1, 0, 0
    while found := _START_OF_OBJECT.search(text, end):
        is_first, start = end == 0, found.start()
        line, counted = line + text.count("\n", counted, start), start
        try:
            fields, end = decoder.raw_decode(text, start)
            places = _places(list(fields.keys()), columns)
        except (ValueError, AttributeError, RecursionError):
            kind = NotASheet if is_first else InputError
            raise kind(path, "expected one whole JSON object on each line", line=line) from None
        if is_first and not places.keys() >= set(required):
            return
        values = [value if isinstance(value, str) else "" for value in fields.values()]
        yield _row(line, values, places, columns)


def _delimited_rows(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    lines = read_lines(path)
    for number, line in lines:
        for delimiter in _DELIMITERS:
            headings = _cells_of_line(line, delimiter)
            if (places := _places(headings, columns)).keys() >= set(required):
                body = [f"{line}\n" for _, line in lines]
                for offset, values in _parse(path, body, delimiter, number):
                    if any(map(str.strip, values[len(headings) :])):
                        problem = f"has more cells than the header; quote text with {delimiter!r}"
                        raise InputError(path, problem, line=number + offset)
                    if any(map(str.strip, values)) and values != headings:
                        yield _row(number + offset, values, places, columns)
                return
        if number > _LINES_BEFORE_HEADER:
            return


def _cells_of_line(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def _parse(path: Path, lines: list[str], delimiter: str, above: int) -> list[tuple[int, list[str]]]:
    """Each row, with the number of its first line among `lines`."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, start = [], 1
    try:
        for values in reader:
            if delimiter == "\t" and any("\t" in value for value in values):
                raise csv.Error
            rows.append((start, values))
            start = reader.line_num + 1
    except csv.Error:
        if delimiter in ",;":
            problem = 'a quoted cell does not end properly; write " inside one as ""'
            raise InputError(path, problem, line=above + start) from None
        # Common Voice quotes nothing, so a sentence may open a quotation and never close it.
        return [(start, line.split(delimiter)) for start, line in enumerate(lines, 1)]
    return rows
