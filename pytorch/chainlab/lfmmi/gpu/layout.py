"""The denominator graph, arranged for the Triton kernels.

Arcs that share a target and a pdf form a group. A frame is then one sparse product, from states
to groups, and a pass over the groups, of which there are about a tenth as many as arcs. The
backward pass is the transposed product.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.lfmmi.graph import DenominatorGraph


class BandedMatrix(NamedTuple):
    """A sparse matrix in bands of rows, padded with zeros to the longest row of each band.

    The rows of a band are summed side by side. Rows are sorted by length, which keeps the padding
    small and the loops predictable.
    """

    band_ends: NDArray[np.uint32]  # [bands]
    columns: NDArray[np.uint32]  # [steps, band]
    values: NDArray[np.float32]  # [steps, band]


class GraphLayout(NamedTuple):
    """States and groups are numbered as the rows of the matrices, and padded to whole bands."""

    into_groups: BandedMatrix
    out_of_states: BandedMatrix
    group_targets: NDArray[np.uint32]
    group_pdfs: NDArray[np.uint32]
    initial: NDArray[np.float32]


def lay_out(graph: DenominatorGraph, band: int) -> GraphLayout:
    keys = graph.fst.targets.astype(np.int64) * graph.num_pdfs + graph.pdfs
    group_keys, arc_groups = np.unique(keys, return_inverse=True)
    group_numbers = _number_by_length(arc_groups, len(group_keys))
    state_numbers = _number_by_length(graph.fst.sources, graph.num_states)
    groups, sources = group_numbers[arc_groups], state_numbers[graph.fst.sources]

    group_targets, group_pdfs = np.zeros((2, round_up(len(group_keys), band)), np.uint32)
    group_targets[group_numbers] = state_numbers[group_keys // graph.num_pdfs]
    group_pdfs[group_numbers] = group_keys % graph.num_pdfs
    initial = np.zeros(round_up(graph.num_states, band), np.float32)
    initial[state_numbers] = graph.initial
    return GraphLayout(
        _banded(groups, sources, graph.probabilities, len(group_pdfs), band),
        _banded(sources, groups, graph.probabilities, len(initial), band),
        group_targets,
        group_pdfs,
        initial,
    )


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _number_by_length(rows: NDArray[np.integer], num_rows: int) -> NDArray[np.intp]:
    """New numbers for the rows, such that the ones with the most entries come first."""
    return np.argsort(np.argsort(-np.bincount(rows, minlength=num_rows), kind="stable"))


def _banded(
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    values: NDArray[np.float64],
    num_rows: int,
    band: int,
) -> BandedMatrix:
    order = np.lexsort((columns, rows))
    rows = rows[order]
    band_lengths = np.bincount(rows, minlength=num_rows)[::band]
    band_ends = band_lengths.cumsum()
    place_in_row = np.arange(len(rows)) - np.searchsorted(rows, rows)
    places = ((band_ends - band_lengths)[rows // band] + place_in_row, rows % band)
    shape = (band_ends[-1], band)
    matrix = BandedMatrix(
        band_ends.astype(np.uint32), np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
    )
    matrix.columns[places] = columns[order]
    matrix.values[places] = values[order]
    return matrix
