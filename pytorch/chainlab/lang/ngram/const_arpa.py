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
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import Indices, Values

_HEAD_CELLS = 3
_NO_UNKNOWN_WORD = -1


def write_const_arpa(path: Path, model: NgramModel, start: int, end: int) -> None:
    """`start` and `end` are the numbers of <s> and </s>."""
    cells, unigrams = _records(model)
    info = (start, end, _NO_UNKNOWN_WORD, len(model.probabilities))
    with atomic_writer(path) as file:
        file.write(b"\0B<ConstArpaLm> <LmInfo> " + b"".join(map(_int32, info)))
        file.write(b"</LmInfo> <LmStates> " + struct.pack("<bq", 8, len(cells)))
        file.write(cells.data)
        file.write(b"</LmStates> <LmUnigram> " + _int32(len(unigrams)))
        file.write((unigrams + 1).astype("<i8").tobytes())
        file.write(b"</LmUnigram> <LmOverflow> " + _int32(0) + b"</LmOverflow> </ConstArpaLm> ")


def _records(model: NgramModel) -> tuple[Indices, NDArray[np.int64]]:
    """The cells, an order after the other, and where each unigram's record starts."""
    levels = model.trie.levels
    children = [np.zeros(len(level.words), np.int32) for level in levels]
    for count, longer in zip(children, levels[1:], strict=False):
        count += np.bincount(longer.histories, minlength=len(count))
    has_record = [(count > 0) | (n == 0) for n, count in enumerate(children)]
    starts, total = [], 0
    for count, has in zip(children, has_record, strict=True):
        sizes = np.where(has, _HEAD_CELLS + 2 * count, 0)
        starts.append(total + np.cumsum(sizes, dtype=np.int32) - sizes)
        total += int(sizes.sum())

    cells = np.zeros(total, np.int32)
    for n, (level, has) in enumerate(zip(levels, has_record, strict=True)):
        logs, heads = _log_bits(model.probabilities[n]), starts[n][has]
        cells[heads] = logs[has]
        cells[heads + 1] = _log_bits(model.backoffs[n][has])
        cells[heads + 2] = children[n][has]
        if n:
            parents = starts[n - 1][level.histories]
            first_children = np.cumsum(children[n - 1], dtype=np.int32) - children[n - 1]
            ranks = np.arange(len(logs), dtype=np.int32) - first_children[level.histories]
            slots = parents + _HEAD_CELLS + 2 * ranks
            cells[slots] = level.words
            cells[slots + 1] = np.where(has, 2 * (starts[n] - parents) + 1, logs & ~1)
    return cells, starts[0].astype(np.int64)


def _log_bits(values: Values) -> Indices:
    return np.log(np.maximum(values, 1e-99)).astype(np.float32).view(np.int32)


def _int32(value: int) -> bytes:
    return struct.pack("<bi", 4, value)
