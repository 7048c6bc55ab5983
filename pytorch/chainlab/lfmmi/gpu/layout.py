"""The denominator graph, arranged for the Triton kernels.

Arcs that share a target and a pdf form a group. A frame is then one sparse product, from states
to groups, and a pass over the groups, of which there are about a tenth as many as arcs. The
backward pass is the transposed product. A large group is split, so that no thread has much more to
do than the others.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.lfmmi.graph import DenominatorGraph

_MAX_GROUP = 16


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
    group_initial: NDArray[np.float32]
    """What flows into each group from the initial probabilities."""
    initial: NDArray[np.float32]


def lay_out(graph: DenominatorGraph, band: int) -> GraphLayout:
    keys = graph.fst.targets.astype(np.int64) * graph.num_pdfs + graph.pdfs
    parts = _places_among_equals(keys) // _MAX_GROUP
    _, first_arcs, arc_groups = np.unique(
        keys * (parts.max() + 1) + parts, return_index=True, return_inverse=True
    )
    group_numbers = _number_by_length(arc_groups, len(first_arcs))
    state_numbers = _number_by_length(graph.fst.sources, graph.num_states)
    groups, sources = group_numbers[arc_groups], state_numbers[graph.fst.sources]

    group_targets, group_pdfs = np.zeros((2, round_up(len(first_arcs), band)), np.uint32)
    group_targets[group_numbers] = state_numbers[graph.fst.targets[first_arcs]]
    group_pdfs[group_numbers] = graph.pdfs[first_arcs]
    initial = np.zeros(round_up(graph.num_states, band), np.float32)
    initial[state_numbers] = graph.initial
    group_initial = np.bincount(groups, initial[sources] * graph.probabilities, len(group_pdfs))
    return GraphLayout(
        _banded(groups, sources, graph.probabilities, len(group_pdfs), band),
        _banded(sources, groups, graph.probabilities, len(initial), band),
        group_targets,
        group_pdfs,
        group_initial.astype(np.float32),
        initial,
    )


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _number_by_length(rows: NDArray[np.integer], num_rows: int) -> NDArray[np.intp]:
    """New numbers for the rows, such that the ones with the most entries come first."""
    return np.argsort(np.argsort(-np.bincount(rows, minlength=num_rows), kind="stable"))


def _places_among_equals(keys: NDArray[np.integer]) -> NDArray[np.intp]:
    """For each key, how many earlier ones equal it."""
    order = np.argsort(keys, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return places


def _banded(
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    values: NDArray[np.float64],
    num_rows: int,
    band: int,
) -> BandedMatrix:
    band_lengths = np.bincount(rows, minlength=num_rows)[::band]
    band_ends = band_lengths.cumsum()
    places = ((band_ends - band_lengths)[rows // band] + _places_among_equals(rows), rows % band)
    shape = (band_ends[-1], band)
    matrix = BandedMatrix(
        band_ends.astype(np.uint32), np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
    )
    matrix.columns[places] = columns
    matrix.values[places] = values
    return matrix
