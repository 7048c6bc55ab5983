"""What stage 0 could not use, and why."""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Self

from chainlab.files.text import read_entries, write_lines


class Fault(str):
    """A message that names the place and the cure, with a few words to count it under."""

    reason: str

    def __new__(cls, reason: str, message: object) -> Self:
        fault = super().__new__(cls, message)
        fault.reason = reason
        return fault


def reason_of(fault: str) -> str:
    return fault.reason if isinstance(fault, Fault) else "faulty entry"


def by_reason(faults: Collection[str]) -> list[str]:
    """A line for each reason, with its count and its first instance."""
    firsts: dict[str, str] = {}
    for fault in faults:
        firsts.setdefault(reason_of(fault), _on_one_line(fault))
    counts = Counter(map(reason_of, faults)).most_common()
    return [f"{count:7}  {reason}: {firsts[reason]}" for reason, count in counts]


def write_faults(path: Path, faults: Iterable[str]) -> None:
    write_lines(path, (f"{_on_one_line(fault)}\t{reason_of(fault)}" for fault in faults))


def read_faults(path: Path) -> list[str]:
    """Older lists give no reasons."""
    rows = (line.rsplit("\t", 1) for _, line in (read_entries(path) if path.exists() else ()))
    return [Fault(row[1], row[0]) if len(row) > 1 else row[0] for row in rows]


def _on_one_line(fault: str) -> str:
    """And printable, though it may name a file in another encoding."""
    return " ".join(fault.split("\n")).encode(errors="backslashreplace").decode()
