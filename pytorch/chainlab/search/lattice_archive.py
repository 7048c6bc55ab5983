"""Lattices as Kaldi stores them: an archive of `vector` FSTs, with two costs on each arc.

The first cost is the graph's. The second is the network's, times 10, which puts the best LM weight
near 10, as for Kaldi's other models.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import InputError
from chainlab.kaldi.binary import BinaryReader
from chainlab.kaldi.fst import NO_STATE, fst_header, read_fst_header
from chainlab.kaldi.pipes import run_kaldi
from chainlab.kernels.compilation import kernel
from chainlab.search.lattice import LATTICE_ARC, Lattice

STORED_SCALE = 10
_ARC_TYPE = "lattice4"
_STATE = np.dtype([("graph", "<f4"), ("acoustic", "<f4"), ("arcs", "<i8")])
_ARC = np.dtype(
    [("label", "<i4"), ("output", "<i4"), ("graph", "<f4"), ("acoustic", "<f4"), ("target", "<i4")]
)
_STATE_WORDS, _ARC_WORDS = _STATE.itemsize // 4, _ARC.itemsize // 4
_MAX_HEADER_BYTES = 4096


def write_lattice(stream: BinaryIO, key: str, lattice: Lattice) -> None:
    """Append an entry to an archive. It has a state for each frame of each path, as searched."""
    ours = lattice.arcs.take(lattice.arcs["source"].argsort(kind="stable"))
    arcs, states = np.empty(len(ours), _ARC), np.empty(len(lattice.frames), _STATE)
    for field in ("label", "output", "target"):
        arcs[field] = ours[field]
    arcs["graph"] = ours["cost"] - ours["acoustic"]
    arcs["acoustic"] = STORED_SCALE * ours["acoustic"]
    states["graph"] = lattice.final_costs
    states["acoustic"] = np.where(np.isfinite(lattice.final_costs), 0, np.inf)
    states["arcs"] = np.bincount(ours["source"], minlength=len(states))
    is_state = _state_words(states["arcs"])
    words = np.empty(len(is_state), "<i4")
    words[is_state], words[~is_state] = states.view("<i4"), arcs.view("<i4")
    start = 0 if len(states) else NO_STATE
    stream.write(f"{key} ".encode() + fst_header("vector", _ARC_TYPE, start, len(states), 0))
    stream.write(words.data)


def read_lattices(gzipped: Path) -> Iterator[tuple[str, Lattice]]:
    """The entries of a file such as `lat.1.gz`, of any of Kaldi's kinds of lattice."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lat.gz").symlink_to(gzipped.absolute())  # Kaldi hands its name to a shell
        plain = ["--write-compact=false", "ark:gunzip -c lat.gz |", "ark:lat"]
        run_kaldi(["lattice-copy", *plain], cwd=Path(folder))
        rest = np.asarray(np.memmap(Path(folder, "lat"), np.uint8, "r"))
    while len(rest):
        reader = BinaryReader(rest[:_MAX_HEADER_BYTES].tobytes(), str(gzipped))
        key, header = reader.token(), read_fst_header(reader, ("vector",), _ARC_TYPE)
        body, counts = rest[reader.offset :], np.empty(header.num_states, np.int64)
        size = _count_arcs(body, counts)
        words, is_state, rest = body[:size].view("<i4"), _state_words(counts), body[size:]
        try:
            yield (
                key,
                _as_lattice(
                    words[is_state].view(_STATE), words[~is_state].view(_ARC), header.start
                ),
            )
        except ValueError as error:
            raise InputError(gzipped, f"the lattice of {key} {error}; decode again") from None


def _state_words(arc_counts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which four-byte words of an FST's body are its states'. Each is followed by its arcs."""
    sizes = np.column_stack([np.full(len(arc_counts), _STATE_WORDS), _ARC_WORDS * arc_counts])
    return np.tile([True, False], len(arc_counts)).repeat(sizes.ravel())


def _as_lattice(states: NDArray[Any], stored: NDArray[Any], start: int) -> Lattice:
    """A new first node leads to `start`, and final costs become arcs to a new last node."""
    finals, last = np.flatnonzero(np.isfinite(states["graph"])), len(states) + 1
    arcs = np.zeros(1 + len(stored) + len(finals), LATTICE_ARC)
    inner, ending = arcs[1 : 1 + len(stored)], arcs[1 + len(stored) :]
    arcs["target"][0] = last if start == NO_STATE else start + 1
    inner["source"], inner["target"] = (
        np.arange(1, last).repeat(states["arcs"]),
        stored["target"] + 1,
    )
    inner["label"], inner["output"] = stored["label"], stored["output"]
    ending["source"], ending["target"] = finals + 1, last
    for ours, theirs in ((inner, stored), (ending, states[finals])):
        ours["acoustic"] = theirs["acoustic"] / STORED_SCALE
        ours["cost"] = theirs["graph"] + ours["acoustic"]

    arcs = arcs.take(arcs["source"].argsort(kind="stable"))
    bounds = np.append(0, np.bincount(arcs["source"], minlength=last + 1).cumsum())
    ways_in = np.bincount(arcs["target"], minlength=last + 1)
    order, frames = np.empty(len(arcs), np.int64), np.zeros(last + 1, np.int32)
    if _sort_topologically(arcs, bounds, ways_in, np.empty_like(ways_in), order, frames) < len(
        arcs
    ):
        raise ValueError("has a cycle")
    final_costs = np.append(np.full(last, np.inf), 0).astype(np.float32)
    return Lattice(frames, final_costs, arcs.take(order))


@kernel
def _count_arcs(body: Any, counts: Any) -> int:
    """Fill `counts` with each state's number of arcs, and return the size of the FST's body."""
    place = 0
    for state in range(len(counts)):
        counts[state] = 0
        for byte in range(4):
            counts[state] |= np.int64(body[place + 8 + byte]) << 8 * byte
        place += 4 * (_STATE_WORDS + _ARC_WORDS * counts[state])
    return place


@kernel
def _sort_topologically(
    arcs: Any, bounds: Any, ways_in: Any, ready: Any, order: Any, frames: Any
) -> int:
    """Kahn's algorithm, which also counts each node's frames. Return how many arcs it ordered."""
    num_ready = num_ordered = 0
    for node in range(len(ways_in)):
        if not ways_in[node]:
            ready[num_ready], num_ready = node, num_ready + 1
    while num_ready:
        node, num_ready = ready[num_ready - 1], num_ready - 1
        for number in range(bounds[node], bounds[node + 1]):
            target = arcs[number].target
            order[num_ordered], num_ordered = number, num_ordered + 1
            frames[target] = frames[node] + (arcs[number].label > 0)
            ways_in[target] -= 1
            if not ways_in[target]:
                ready[num_ready], num_ready = target, num_ready + 1
    return num_ordered
