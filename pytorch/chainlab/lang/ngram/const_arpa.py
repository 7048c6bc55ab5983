"""Writes a model as Kaldi's `G.carpa`, with no ARPA text in between.

The file's body is an array of 32-bit cells. Each unigram, and each n-gram that is a history, has a
record there: its log probability, its log back-off, the number of its children, and two cells for
each child. The first is the child's word. The second is odd if the child has a record, and then
holds the distance to it; otherwise it is the child's log probability, with the last bit cleared.
Distances fit in their cells up to 200 million n-grams.
"""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chainlab.files.atomic import atomic_writer
from chainlab.kaldi.const_arpa import HEAD_CELLS, NO_RECORD
from chainlab.lang.ngram.table import NgramTable
from chainlab.lang.ngram.trie import Indices


def write_const_arpa(path: Path, table: NgramTable) -> None:
    cells, unigrams = _records(table)
    info = (table.start, table.end, table.unknown, len(table.orders))
    with atomic_writer(path) as file:
        file.write(b"\0B<ConstArpaLm> <LmInfo> " + b"".join(map(_int32, info)))
        file.write(b"</LmInfo> <LmStates> " + struct.pack("<bq", 8, len(cells)))
        file.write(cells.data)
        file.write(b"</LmStates> <LmUnigram> " + _int32(len(unigrams)))
        file.write((unigrams + 1).astype("<i8").tobytes())
        file.write(b"</LmUnigram> <LmOverflow> " + _int32(0) + b"</LmOverflow> </ConstArpaLm> ")


def _records(table: NgramTable) -> tuple[Indices, NDArray[np.int64]]:
    """The cells, an order after the other, and where each unigram's record starts."""
    levels = table.orders
    children = [table.child_counts(n) for n in range(len(levels))]
    has_record = [(n > 0) | (x.backoff_costs != 0) for n, x in zip(children, levels, strict=True)]
    has_record[0] = np.isfinite(levels[0].costs)
    starts, total = [], 0
    for count, has in zip(children, has_record, strict=True):
        sizes = np.where(has, HEAD_CELLS + 2 * count, 0)
        starts.append(total + np.cumsum(sizes, dtype=np.int32) - sizes)
        total += int(sizes.sum())

    cells = np.zeros(total, np.int32)
    for n, (level, has) in enumerate(zip(levels, has_record, strict=True)):
        logs, heads = (-level.costs).view(np.int32), starts[n][has]
        cells[heads] = logs[has]
        cells[heads + 1] = (-level.backoff_costs[has]).view(np.int32)
        cells[heads + 2] = children[n][has]
        if n:
            parents = starts[n - 1][level.histories]
            first_children = np.cumsum(children[n - 1], dtype=np.int32) - children[n - 1]
            ranks = np.arange(len(logs), dtype=np.int32) - first_children[level.histories]
            slots = parents + HEAD_CELLS + 2 * ranks
            cells[slots] = level.words
            cells[slots + 1] = np.where(has, 2 * (starts[n] - parents) + 1, logs & ~1)
    return cells, np.where(has_record[0], starts[0], NO_RECORD).astype(np.int64)


def _int32(value: int) -> bytes:
    return struct.pack("<bi", 4, value)
