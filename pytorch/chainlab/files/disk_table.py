"""A mapping in a temporary file, for tables with a row for each utterance of a corpus.

SQLite keeps the first megabytes in memory, so a small table never touches the disk. The file is in
$TMPDIR or /var/tmp, and has no name, so no kill can leave it behind.
"""

import pickle
import random
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

from chainlab.errors import ChainlabError

Value = TypeVar("Value")
Default = TypeVar("Default")

_INSERT = "INSERT OR REPLACE INTO entries VALUES (?, ?)"
_SELECT = "SELECT value FROM entries WHERE key = ?"
_ENCODING = ("utf-8", "surrogatepass")  # its bytes sort as Python's strings do


class DiskTable(Generic[Value]):
    """Like a dict, but it iterates in the order of its keys, and its values are copies."""

    def __init__(self, pairs: Iterable[tuple[str, Value]] | None = None) -> None:
        if pairs is not None:
            self.update(pairs)

    def update(self, pairs: Iterable[tuple[str, Value]]) -> None:
        rows = ((key.encode(*_ENCODING), pickle.dumps(value)) for key, value in pairs)
        try:
            self._database.executemany(_INSERT, rows)
        except sqlite3.DatabaseError as error:
            raise _lack_of_room(error) from None

    def __setitem__(self, key: str, value: Value) -> None:
        self.update([(key, value)])

    def __getitem__(self, key: str) -> Value:
        if not (row := self._find(key)):
            raise KeyError(key)
        value: Value = pickle.loads(row[0])
        return value

    def get(self, key: str, default: Default) -> Value | Default:
        return pickle.loads(row[0]) if (row := self._find(key)) else default

    def __contains__(self, key: str) -> bool:
        return bool(self._find(key))

    def __bool__(self) -> bool:
        return any(self._rows("SELECT 1 FROM entries LIMIT 1"))

    def __len__(self) -> int:
        return int(next(self._rows("SELECT count(*) FROM entries"))[0])

    def __iter__(self) -> Iterator[str]:
        for (key,) in self._rows("SELECT key FROM entries ORDER BY key"):
            yield key.decode(*_ENCODING)

    def items(self) -> Iterator[tuple[str, Value]]:
        for key, value in self._rows("SELECT * FROM entries ORDER BY key"):
            yield key.decode(*_ENCODING), pickle.loads(value)

    def values(self) -> Iterator[Value]:
        return (value for _, value in self.items())

    def _find(self, key: str) -> Any:
        return next(self._rows(_SELECT, key.encode(*_ENCODING)), None)

    def _rows(self, query: str, *values: bytes) -> Iterator[Any]:
        try:  # reading too may have to write pages out
            yield from iter(self._database.execute(query, values).fetchone, None)
        except sqlite3.DatabaseError as error:
            raise _lack_of_room(error) from None

    @cached_property
    def _database(self) -> sqlite3.Connection:
        database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, database.close)
        database.execute("PRAGMA journal_mode = OFF")
        database.execute("CREATE TABLE entries (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID")
        return database


def _lack_of_room(error: Exception) -> ChainlabError:
    """No OSError, which a caller might take for a fault of the file that it is reading."""
    cure = "make room in /var/tmp, or set TMPDIR to a folder that has some"
    return ChainlabError(f"a temporary file cannot be written ({error}); {cure}")


def sorted_on_disk(items: Iterable[Value], key: Callable[[Value], str]) -> Iterator[Value]:
    """As `sorted` does, for keys that have no NUL."""
    return DiskTable((f"{key(x)}\0{place:012}", x) for place, x in enumerate(items)).values()


def seeded_sample(items: Iterable[Value], total: int, size: int) -> list[Value]:
    """Those of `total` items that `Random(0).sample` would draw from their list, in their order."""
    drawn = set(random.Random(0).sample(range(total), size))
    return [item for place, item in enumerate(items) if place in drawn]
