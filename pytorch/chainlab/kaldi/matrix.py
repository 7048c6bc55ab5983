"""Kaldi's binary matrices and vectors, plain or compressed."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.binary import BinaryReader

_PLAIN_MATRICES = {"FM": "<f4", "DM": "<f8"}
_PLAIN_VECTORS = {"FV": "<f4", "DV": "<f8"}
_PACKED_MATRICES = {"FP": "<f4", "DP": "<f8"}
_LINEAR_CODES = {"CM2": "<u2", "CM3": "u1"}
_COMPRESSED_HEADER = struct.Struct("<ffii")

# In the format for speech features, each column stores four quantiles, which the byte values 0,
# 64, 192 and 255 stand for. Row q holds quantile q's share in the value of each byte.
_QUANTILE_SHARES = np.array(
    [np.interp(np.arange(256), (0, 64, 192, 255), unit) for unit in np.eye(4)], dtype=np.float32
)


@dataclass(frozen=True, slots=True)
class StoredMatrix:
    """A matrix as it lies in the file, so that only the rows in use need be decompressed."""

    codes: NDArray[Any]
    """[rows, columns]: the values themselves if floating-point, else their compressed codes."""
    minimum: float = 0.0
    extent: float = 0.0
    quantiles: NDArray[np.uint16] | None = None

    def decode(self, rows: slice | NDArray[np.integer] = slice(None)) -> NDArray[np.floating]:
        """A new array: float64 if that was stored, else float32."""
        codes = self.codes[rows]
        if codes.dtype.kind == "f":
            return codes.copy()
        if self.quantiles is None:
            return self._spread(codes)
        tables = self._spread(self.quantiles) @ _QUANTILE_SHARES
        values: NDArray[np.floating] = tables.take(codes + np.arange(0, tables.size, 256))
        return values

    def _spread(self, codes: NDArray[Any]) -> NDArray[np.floating]:
        step = self.extent / (256**codes.itemsize - 1)
        return codes.astype(np.float32) * np.float32(step) + np.float32(self.minimum)


def read_stored_matrix(reader: BinaryReader) -> StoredMatrix:
    start = reader.offset
    kind = reader.token()
    if kind in _PLAIN_MATRICES:
        rows, columns = reader.count(), reader.count()
        values = reader.array(_PLAIN_MATRICES[kind], rows * columns)
        return StoredMatrix(values.reshape(rows, columns))
    if kind != "CM" and kind not in _LINEAR_CODES:
        raise reader.corrupt(f"expected a dense matrix, found {kind[:20]!r}", start)

    minimum, extent, rows, columns = reader.unpack(_COMPRESSED_HEADER)
    if rows < 0 or columns < 0:
        raise reader.corrupt(f"a matrix is {rows} by {columns}", start)
    if kind in _LINEAR_CODES:
        codes = reader.array(_LINEAR_CODES[kind], rows * columns)
        return StoredMatrix(codes.reshape(rows, columns), minimum, extent)
    if columns == 0:
        # Kaldi pads the header of an empty compressed matrix with one more zero word.
        reader.accept(bytes(4))
        return StoredMatrix(np.empty((0, 0), np.float32))
    quantiles = reader.array("<u2", 4 * columns).reshape(columns, 4)
    codes = reader.array("u1", rows * columns).reshape(columns, rows).T
    return StoredMatrix(codes, minimum, extent, quantiles)


def read_vector(reader: BinaryReader) -> NDArray[np.floating]:
    start = reader.offset
    kind = reader.token()
    if kind not in _PLAIN_VECTORS:
        raise reader.corrupt(f"expected a vector, found {kind[:20]!r}", start)
    return reader.array(_PLAIN_VECTORS[kind], reader.count())


def read_symmetric_matrix(reader: BinaryReader) -> NDArray[np.floating]:
    """Only its lower triangle is stored."""
    start = reader.offset
    kind = reader.token()
    if kind not in _PACKED_MATRICES:
        raise reader.corrupt(f"expected a symmetric matrix, found {kind[:20]!r}", start)
    size = reader.count()
    values = reader.array(_PACKED_MATRICES[kind], size * (size + 1) // 2)
    matrix, lower = np.empty((size, size), values.dtype), np.tri(size, dtype=bool)
    matrix[lower] = matrix.T[lower] = values
    return matrix


def encode_matrix(matrix: NDArray[Any]) -> bytes:
    """float64 stays so; anything else becomes float32."""
    if matrix.ndim != 2:
        raise ValueError(f"a Kaldi matrix has two dimensions, not {matrix.ndim}")
    kind = "DM" if matrix.dtype == np.float64 else "FM"
    # Kaldi refuses a matrix with just one dimension of zero.
    rows, columns = matrix.shape if matrix.size else (0, 0)
    header = f"{kind} ".encode() + struct.pack("<bibi", 4, rows, 4, columns)
    return header + matrix.astype(_PLAIN_MATRICES[kind], copy=False).tobytes()
