"""The denominator graph, arranged for the Numba kernels.

In the chain topology, one pdf enters a state and another keeps it there. A state that several pdfs
enter is copied for each, so that this holds for any graph. A frame is then one sparse product, from
states to states, and two emissions for each state.

States that follow the same phones have much the same sources. So the matrix is stored in bands of
rows that share their columns, and a source is loaded once for all the rows of a band.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.lfmmi.cpu.lanes import LANES
from chainlab.lfmmi.graph import DenominatorGraph

BAND = 4
STEP = 2
"""The columns of a band that are summed at once, so that no addition waits for the one before."""

_Indices = NDArray[Any]
_STATE = np.dtype(
    [
        *(("entry_pdf", "u4"), ("loop_pdf", "u4"), ("loop", "f4")),
        *(("initial", "f4"), ("initial_inflow", "f4")),
    ]
)
"""`initial_inflow` is what the product gives a state from the initial probabilities."""


class BandedMatrix(NamedTuple):
    """Bands are sorted by length, which keeps the loops over them predictable."""

    rows: NDArray[np.uint32]  # [bands, BAND]
    band_ends: NDArray[np.uint32]  # [bands]
    columns: NDArray[np.uint32]  # [steps, STEP]
    values: NDArray[np.float32]  # [steps, STEP, BAND]


class GraphLayout(NamedTuple):
    """States are numbered as the rows of `into_states`. Stored indices are multiplied by LANES."""

    states: NDArray[Any]
    into_states: BandedMatrix
    out_of_states: BandedMatrix


def lay_out(graph: DenominatorGraph) -> GraphLayout:
    states, sources, targets, probabilities = _with_one_entry_pdf(graph)
    states = np.append(states, np.zeros(-len(states) % BAND, _STATE))
    inflows = states["initial"][sources] * probabilities
    states["initial_inflow"] = np.bincount(targets, inflows, len(states))
    for field in ("entry_pdf", "loop_pdf"):
        states[field] *= LANES
    order = _similar_rows(targets, sources, len(states))
    numbers = order.argsort()
    sources, targets = numbers[sources], numbers[targets]
    return GraphLayout(
        states[order],
        _banded(targets, sources, probabilities, np.arange(len(states))),
        _banded(sources, targets, probabilities, _similar_rows(sources, targets, len(states))),
    )


def _with_one_entry_pdf(graph: DenominatorGraph) -> tuple[NDArray[Any], _Indices, _Indices, Any]:
    """The states with their self-loops, and the other arcs' sources, targets and probabilities."""
    sources, targets = graph.fst.sources, graph.fst.targets.astype(np.int64)
    keys = targets * graph.num_pdfs + graph.pdfs
    loops = np.flatnonzero((sources == targets) & ~np.isin(keys, keys[sources != targets]))
    loops = loops[np.unique(sources[loops], return_index=True)[1]]
    originals = np.zeros(graph.num_states, _STATE)
    originals["loop_pdf"][sources[loops]] = graph.pdfs[loops]
    originals["loop"][sources[loops]] = graph.probabilities[loops]

    arcs = np.delete(np.arange(len(sources)), loops)
    unentered = np.setdiff1d(np.arange(graph.num_states), targets[arcs])
    idle = unentered * graph.num_pdfs + originals["loop_pdf"][unentered]
    copies, entered = np.unique(np.append(keys[arcs], idle), return_inverse=True)
    origins, entry_pdfs = np.divmod(copies, graph.num_pdfs)
    bounds = origins.searchsorted(np.arange(graph.num_states + 1))
    states = originals[origins]
    states["entry_pdf"], states["initial"][bounds[:-1]] = entry_pdfs, graph.initial

    counts = np.diff(bounds)[sources[arcs]]  # each copy has all its original's arcs
    which = np.arange(len(arcs)).repeat(counts)
    left = bounds[sources[arcs]][which] + _places_in_runs(which)
    return states, left, entered[which], graph.probabilities[arcs][which]


def _similar_rows(rows: _Indices, columns: _Indices, size: int) -> _Indices:
    """All rows, band by band. The longest one that is left takes those that are most like it."""
    by_row, by_column = _grouped(columns, rows, size), _grouped(rows, columns, size)
    lengths, bands = np.bincount(rows, minlength=size), []
    likeness = -lengths.astype(np.float64)
    for first in np.argsort(-lengths, kind="stable").tolist():
        if likeness[first] > -np.inf:
            likeness[first] = -np.inf
            sharing = [rows[:0], *(by_column[column] for column in by_row[first].tolist())]
            scores = likeness + 2 * np.bincount(np.concatenate(sharing), minlength=size)
            bands.append([first, *np.argpartition(-scores, BAND - 2)[: BAND - 1]])
            likeness[bands[-1]] = -np.inf
    bands.sort(key=lambda band: -len(np.unique(np.concatenate([by_row[row] for row in band]))))
    return np.array(bands).ravel()


def _banded(rows: _Indices, columns: _Indices, values: Any, order: _Indices) -> BandedMatrix:
    bands, members = np.divmod(order.argsort()[rows], BAND)
    cells, cell_of = np.unique(bands * len(order) + columns, return_inverse=True)
    cell_bands, cell_columns = np.divmod(cells, len(order))
    steps = -(-np.bincount(cell_bands, minlength=len(order) // BAND) // STEP)
    places = STEP * (steps.cumsum() - steps)[cell_bands] + _places_in_runs(cell_bands)
    stored_columns = np.zeros(STEP * steps.sum(), np.uint32)
    stored_values = np.zeros((len(stored_columns), BAND), np.float32)
    stored_columns[places] = LANES * cell_columns
    np.add.at(stored_values, (places[cell_of], members), values.astype(np.float32))
    return BandedMatrix(
        (LANES * order).astype(np.uint32).reshape(-1, BAND),
        steps.cumsum().astype(np.uint32),
        stored_columns.reshape(-1, STEP),
        stored_values.reshape(-1, STEP, BAND),
    )


def _grouped(values: _Indices, keys: _Indices, size: int) -> list[_Indices]:
    """For each key below `size`, its values."""
    ends = np.bincount(keys, minlength=size).cumsum()
    return np.split(values[keys.argsort(kind="stable")], ends[:-1])


def _places_in_runs(keys: _Indices) -> _Indices:
    """For sorted keys, how many equal ones come before each."""
    return np.asarray(np.arange(len(keys)) - keys.searchsorted(keys))
