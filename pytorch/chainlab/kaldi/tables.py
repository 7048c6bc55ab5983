"""Kaldi's text tables (`text`, `utt2spk`, `*.scp`, symbol tables): a key, then the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from chainlab.errors import InputError, note_or_raise
from chainlab.files.disk_table import DiskTable
from chainlab.files.text import read_entries, write_lines

_ARCHIVE_ENTRY = re.compile(r"(.+):(\d+(?:\[[\d:,]*\])?)")


class Row(NamedTuple):
    value: str
    line: int


def iterate_rows(path: Path) -> Iterator[tuple[str, Row]]:
    for number, entry in read_entries(path):
        key, *rest = entry.split(maxsplit=1)
        yield key, Row("".join(rest), number)


def read_rows(path: Path, faults: list[str] | None = None) -> dict[str, Row]:
    """A repeated key is an error, unless `faults` is there to take it; then the first stands."""
    rows: dict[str, Row] = {}
    for key, row in iterate_rows(path):
        if (first := rows.setdefault(key, row)) is not row:
            note_or_raise(_repetition(path, key, row, first.line), faults)
    return rows


def unique_rows(path: Path, faults: list[str] | None = None) -> Iterator[tuple[str, Row]]:
    """What `read_rows` gives, a row at a time. A file that is not sorted is read twice."""
    last, lines = "", None
    for count, (key, row) in enumerate(iterate_rows(path)):
        if lines is None and key <= last:  # while keys ascend, none can be repeated
            lines = DiskTable((x, each.line) for x, each in islice(iterate_rows(path), count))
        if lines is None:
            last = key
        elif first := lines.get(key, None):
            note_or_raise(_repetition(path, key, row, first), faults)
            continue
        else:
            lines[key] = row.line
        yield key, row


def _repetition(path: Path, key: str, row: Row, first_line: int) -> InputError:
    problem = f"the id {key!r} is also on line {first_line}; remove or rename one"
    return InputError(path, problem, line=row.line)


def read_table(path: Path) -> dict[str, str]:
    """In memory. For a table of a training set, use `iterate_table` or `load_table`."""
    table: dict[str, str] = {}
    for key, row in iterate_rows(path):
        if key in table:
            read_rows(path)  # which names both lines, but takes twice the memory
        table[key] = row.value
    return table


def iterate_table(path: Path) -> Iterator[tuple[str, str]]:
    """In the order of the file."""
    return ((key, row.value) for key, row in unique_rows(path))


def load_table(path: Path, *, missing_ok: bool = False) -> DiskTable[str]:
    return DiskTable(() if missing_ok and not path.exists() else iterate_table(path))


def write_table(path: Path, table: Mapping[str, object]) -> None:
    """Write in the order of `LC_ALL=C sort`, which for UTF-8 is that of code points."""
    write_rows(path, ((key, table[key]) for key in sorted(table)))


def write_rows(path: Path, rows: Iterable[tuple[str, object]]) -> None:
    """Write keys and values that are already in order."""
    write_lines(path, (f"{key} {value}".rstrip() for key, value in rows))


def read_symbols(path: Path) -> dict[str, int]:
    symbols = {}
    for line, entry in read_entries(path):
        fields = entry.split()
        if len(fields) != 2 or not fields[1].isdecimal():
            raise InputError(path, "expected a symbol and its number", line=line)
        if fields[0] in symbols:
            read_rows(path)  # which names both lines, but is slow on a large vocabulary
        symbols[fields[0]] = int(fields[1])
    return symbols


def write_symbols(path: Path, symbols: Iterable[str]) -> dict[str, int]:
    """Number `symbols` from 0, write the table, and return it."""
    table = {symbol: number for number, symbol in enumerate(symbols)}
    write_lines(path, (f"{symbol} {number}" for symbol, number in table.items()))
    return table


def split_archive_entry(location: str) -> tuple[Path, str] | None:
    """The archive of an scp entry such as `x.ark:6[3:5]`, and the place in it; else None."""
    match = _ARCHIVE_ENTRY.fullmatch(location)
    return (Path(match[1]), match[2]) if match else None
