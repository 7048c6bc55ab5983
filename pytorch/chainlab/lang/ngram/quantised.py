"""A column of integers, each with a cost, in 32 bits for the pair wherever that is enough."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from chainlab.lang.ngram.table import Costs

_FINEST_STEP = 2.0**-16
_STEP_GROWTH = 1.1
_MAX_CODE_BITS = 16


class QuantisedColumn(NamedTuple):
    entries: NDArray[Any]
    """A key above `code_bits` bits that index the codebook. Entries thus sort as their keys do."""
    codebook: Costs
    code_bits: int

    @classmethod
    def pack(
        cls, keys: NDArray[Any], costs: Costs, min_code_bits: int, rounding: Callable[[Any], Any]
    ) -> Self:
        """Costs are rounded to the finest grid on which their distinct values fit the spare bits.

        Only points in use take a code, so that a few extreme costs do not coarsen the grid.
        """
        spare_bits = 32 - int(keys.max(initial=0)).bit_length()
        is_narrow = spare_bits >= min_code_bits
        capacity = 1 << min(spare_bits if is_narrow else _MAX_CODE_BITS, _MAX_CODE_BITS)
        ticks = rounding(costs / _FINEST_STEP)
        distinct, step = np.unique(ticks), 1.0
        while len(points := np.unique(rounding(distinct / step))) > capacity:
            step *= _STEP_GROWTH
        code_bits = max(len(points) - 1, 0).bit_length()
        codebook = np.full(1 << code_bits, np.inf, np.float32)
        codebook[: len(points)] = points * step * _FINEST_STEP
        dtype: Any = np.uint32 if is_narrow else np.int64
        codes = points.searchsorted(rounding(ticks / step)).astype(dtype)
        return cls(keys.astype(dtype) << code_bits | codes, codebook, code_bits)

    @classmethod
    def checked(cls, entries: NDArray[Any], codebook: Costs) -> Self:
        """From a file's arrays. Raises a ValueError unless any entry's code has a cost."""
        code_bits = (len(codebook) - 1).bit_length()
        has_types = entries.dtype in (np.uint32, np.int64) and codebook.dtype == np.float32
        if not (has_types and len(codebook) == 1 << code_bits and codebook.min() > -np.inf):
            raise ValueError("no quantised column")
        return cls(entries, codebook, code_bits)

    @property
    def keys(self) -> NDArray[Any]:
        return np.asarray(self.entries >> self.code_bits)

    @property
    def costs(self) -> Costs:
        return np.asarray(self.codebook[self.entries & (len(self.codebook) - 1)])
