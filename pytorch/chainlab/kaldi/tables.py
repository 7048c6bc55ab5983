"""Kaldi's text tables (`text`, `utt2spk`, `*.scp`, symbol tables): a key, then the rest."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from chainlab.errors import InputError, note_or_raise
from chainlab.files.text import read_entries, write_lines

_ARCHIVE_ENTRY = re.compile(r"(.+):(\d+(?:\[[\d:,]*\])?)")


class Row(NamedTuple):
    value: str
    line: int


def iterate_rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Keys are interned, so that the tables of a large data directory share them."""
    for number, entry in read_entries(path):
        key, *rest = entry.split(maxsplit=1)
        yield sys.intern(key), Row("".join(rest), number)


def read_rows(path: Path, faults: list[str] | None = None) -> dict[str, Row]:
    """A repeated key is an error, unless `faults` is there to take it; then the first stands."""
    rows: dict[str, Row] = {}
    for key, row in iterate_rows(path):
        if (first := rows.setdefault(key, row)) is not row:
            problem = f"the id {key!r} is also on line {first.line}; remove or rename one"
            note_or_raise(InputError(path, problem, line=row.line), faults)
    return rows


def read_table(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}
    for key, row in iterate_rows(path):
        if key in table:
            read_rows(path)  # which names both lines, but takes twice the memory
        table[key] = row.value
    return table


def write_table(path: Path, table: Mapping[str, object]) -> None:
    """Write in the order of `LC_ALL=C sort`, which for UTF-8 is that of code points."""
    write_lines(path, (f"{key} {table[key]}".rstrip() for key in sorted(table)))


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
