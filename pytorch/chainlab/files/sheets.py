"""Tables as spreadsheets and scripts save them: CSV, TSV, workbooks and JSON."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from chainlab.errors import InputError
from chainlab.files.json_objects import first_keys, read_objects
from chainlab.files.text import read_lines, read_start

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
_DELIMITERS = "\t|;,"
_LINES_BEFORE_HEADER = 50
_LINES_TO_SNIFF = 20
_MAX_LINES_OF_CELL = 50


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """Stripped, by heading."""


@dataclass(frozen=True)
class Sheet:
    """Its rows are read as they are asked for, once."""

    rows: Iterator[Row]
    has_header: bool = True
    titles: dict[str, str] = field(default_factory=dict)
    """By the columns' numbers: what stands above them in a row that is not the header sought."""


@dataclass(frozen=True)
class Clues:
    """What tells the kind of table that is sought from any other."""

    is_header: Callable[[Sequence[str]], bool]
    is_key: Callable[[str], bool]
    """Of a cell that each row has, and no title or run of text does."""


def read_sheet(path: Path, clues: Clues) -> Sheet | None:
    """None if it is no such table. Without a header, the columns are headed 1, 2 and so on."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(path, clues)
    if (keys := first_keys(path)) is not None:
        return Sheet(_json_rows(path)) if clues.is_header(keys) else None
    start = read_start(path).split("\n")[:_LINES_BEFORE_HEADER]
    lines = [(n, line, each) for n, line in enumerate(start, 1) if (each := _sniff([line]))]
    for number, line, delimiter in lines:
        if clues.is_header(headings := _split(line, delimiter)):
            return Sheet(_named(path, headings, _records(path, number, delimiter, clues)))
        if clues.is_key(headings[0].strip()):
            break
    for number, line, first_guess in lines:
        if _has_key(line, first_guess, clues):
            delimiter = _sniff(start[number - 1 :][:_LINES_TO_SNIFF]) or first_guess
            numbers = [str(place) for place, _ in enumerate(_split(line, delimiter), 1)]
            rows = _named(path, numbers, _records(path, number - 1, delimiter, clues))
            above = _split(next(filter(str.strip, reversed(start[: number - 1])), ""), delimiter)
            titles = dict(zip(numbers, above, strict=True)) if len(above) == len(numbers) else {}
            return Sheet(rows, has_header=False, titles=titles)
    return None


def _sniff(lines: Sequence[str]) -> str | None:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    # Quotation marks would lead the sniffer to whatever stands beside them in a sentence.
    sample = "\n".join(lines).replace('"', "").replace("'", "")
    try:
        return sniffer.sniff(sample, _DELIMITERS).delimiter if sample.strip() else None
    except csv.Error:
        return None


def _records(
    path: Path, above: int, delimiter: str, clues: Clues
) -> Iterator[tuple[int, list[str]]]:
    """A quoted cell may go on over lines, but not into another row."""
    lines = [line for _, line in islice(read_lines(path), above, None)]
    place = 0
    while place < len(lines):
        cells, count = _parse(lines[place : place + _MAX_LINES_OF_CELL], delimiter)
        own = lines[place : place + count]
        if count > 1 and sum(_has_key(line, delimiter, clues) for line in own) > 1:
            cells, count = own[0].split(delimiter), 1
        yield above + place + 1, cells
        place += count


def _parse(lines: Sequence[str], delimiter: str) -> tuple[list[str], int]:
    """The first record, and how many lines it takes. Where quotes do not pair, they are text."""
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
        # Common Voice and LJSpeech quote nothing, so two cells may each have one mark.
        if delimiter in ",;" or not any(delimiter in cell for cell in cells):
            return cells, reader.line_num
    except csv.Error:
        pass
    return lines[0].split(delimiter), 1


def _split(line: str, delimiter: str) -> list[str]:
    return _parse([line], delimiter)[0]


def _has_key(line: str, delimiter: str, clues: Clues) -> bool:
    return any(clues.is_key(cell.strip(' "')) for cell in line.split(delimiter))


def _named(
    path: Path, headings: Sequence[str], records: Iterable[tuple[int, list[str]]]
) -> Iterator[Row]:
    headings = [heading.strip() for heading in headings]
    names = [
        name if name and name not in headings[: place - 1] else str(place)
        for place, name in enumerate(headings, 1)
    ]
    for line, record in records:
        cells = [cell.strip() for cell in record]
        if any(cells[len(names) :]):
            problem = 'has more cells than the header; put text in quotes, and write " in it as ""'
            raise InputError(path, problem, line=line)
        if any(cells) and cells != headings:
            yield Row(line, dict(zip(names, cells, strict=False)))


def _json_rows(path: Path) -> Iterator[Row]:
    for line, fields in read_objects(path):
        yield Row(line, {key: _json_cell(value) for key, value in fields.items()})


def _json_cell(value: Any) -> str:
    """Hugging Face writes audio as an object with a path, and NeMo a channel as a list."""
    if isinstance(value, dict):
        value = value.get("path")
    elif isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value.strip() if isinstance(value, str) else ""


def _read_workbook(path: Path, clues: Clues) -> Sheet | None:
    """Every sheet that has the header."""
    from python_calamine import CalamineError, CalamineWorkbook

    tables = []
    try:
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                values = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                rows = [[_workbook_cell(value) for value in row] for row in values]
                for number, headings in enumerate(rows[:_LINES_BEFORE_HEADER], 1):
                    if clues.is_header(headings):
                        tables.append(_named(path, headings, enumerate(rows[number:], number + 1)))
                        break
    except (CalamineError, OSError) as error:
        raise InputError(path, f"is no workbook that can be read ({error})") from None
    return Sheet(row for table in tables for row in table) if tables else None


def _workbook_cell(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
