"""Reads Kaldi's `G.carpa`, whose layout `lang/ngram/const_arpa.py` describes."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.archive import expect_binary, open_input
from chainlab.kaldi.binary import BinaryReader

NO_RECORD = -1
HEAD_CELLS = 3
"""A record's log probability, its log back-off and its number of children."""
_TAGGED_LONG = struct.Struct("<bq")


class ConstArpa(NamedTuple):
    sentence_start: int
    sentence_end: int
    unknown_word: int
    """Negative if there is none."""
    order: int
    cells: NDArray[np.int32]
    unigrams: NDArray[np.int64]
    """Where each word's record starts, or NO_RECORD."""
    overflow: NDArray[np.int64]
    """Records too far from their parents, whose cells hold minus an index into this."""


def read_const_arpa(path: Path) -> ConstArpa:
    with open_input(path) as stream:
        reader = BinaryReader(stream, str(path))
        expect_binary(reader)
        reader.expect(b"<ConstArpaLm> <LmInfo> ")
        start, end, unknown, order = (reader.int32() for _ in range(4))
        reader.expect(b"</LmInfo> <LmStates> ")
        size, offset = reader.unpack(_TAGGED_LONG)[1], reader.offset
        if order < 1 or not 0 <= 4 * size <= path.stat().st_size - offset:
            raise reader.corrupt(f"a model of order {order} claims to have {size} cells")
        cells = np.fromfile(path, "<i4", size, offset=offset)
        reader = BinaryReader(stream, str(path), stream.seek(offset + cells.nbytes))
        reader.expect(b"</LmStates> <LmUnigram> ")
        unigrams = reader.array("<i8", reader.count()) - 1
        reader.expect(b"</LmUnigram> <LmOverflow> ")
        overflow = reader.array("<i8", reader.count()) - 1
    if max(unigrams.max(initial=0), overflow.max(initial=0)) + HEAD_CELLS > size:
        raise reader.corrupt("a record lies outside the model")
    return ConstArpa(start, end, unknown, order, cells, unigrams, overflow)
