"""nnet3's index vectors, which say what sequence and time each row of a matrix belongs to.

An index is one signed byte, the step in time from the one before, or else a mark and the index
in full. In chain egs they always form a grid: every sequence has the same, evenly spaced times.
"""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.binary import BinaryReader

_FULL_INDEX_MARK = 127
_FULL_INDEX = struct.Struct("<xxixixi")  # the mark, then n, t and x with their size tags


class Grid(NamedTuple):
    sequences: int
    times: range

    @property
    def rows(self) -> int:
        return self.sequences * len(self.times)


def read_grid(reader: BinaryReader, *, time_major: bool) -> Grid:
    start = reader.offset
    reader.expect(b"<I1V> ")
    count = reader.count()
    grid = _read_single_sequence(reader, count) or _as_grid(*_read_any(reader, count), time_major)
    if grid is None:
        raise reader.corrupt("the sequences of this eg do not share evenly spaced times", start)
    return grid


def _read_single_sequence(reader: BinaryReader, count: int) -> Grid | None:
    """A short cut for unmerged egs, of which a corpus has millions."""
    steps = reader.peek(count)
    if count < 2 or _FULL_INDEX_MARK in steps or len(steps) < count:
        return None
    first, step = struct.unpack_from("bb", steps)
    if step < 1 or not reader.accept(steps[:1] + steps[1:2] * (count - 1)):
        return None
    return Grid(1, range(first, first + count * step, step))


def _read_any(reader: BinaryReader, remaining: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The sequence and the time of each row."""
    runs: list[bytes] = []
    origins = [(0, 0)]
    while True:
        mark = reader.peek(remaining).find(_FULL_INDEX_MARK)
        steps = reader.take(remaining if mark < 0 else mark)
        # An index given in full is a step of zero from its own origin.
        runs.append(b"\0" + steps if runs else steps)
        if mark < 0:
            break
        origins.append(reader.unpack(_FULL_INDEX)[:2])
        remaining -= mark + 1

    elapsed = np.frombuffer(b"".join(runs), np.int8).cumsum(dtype=np.int64)
    lengths = np.array([len(run) for run in runs])
    sequences, times = np.array(origins).T
    times[1:] -= elapsed[lengths.cumsum()[:-1]]
    return sequences.repeat(lengths), times.repeat(lengths) + elapsed


def _as_grid(owners: NDArray[np.int64], times: NDArray[np.int64], time_major: bool) -> Grid | None:
    sequences = int(owners.max(initial=-1)) + 1
    if not sequences or len(times) % sequences:
        return None
    owners, times = (
        column.reshape(-1, sequences) if time_major else column.reshape(sequences, -1).T
        for column in (owners, times)
    )
    first = int(times[0, 0])
    step = int(times[1, 0]) - first if len(times) > 1 else 1
    regular = step > 0 and (np.diff(times, axis=0) == step).all() and (times[0] == first).all()
    if not regular or (owners != np.arange(sequences)).any():
        return None
    return Grid(sequences, range(first, first + len(times) * step, step))
