"""OpenFst's binary files, in the layouts that chain training and decoding use."""

import mmap
import struct
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainlab.errors import InputError
from chainlab.files.atomic import atomic_writer
from chainlab.kaldi.archive import open_input
from chainlab.kaldi.binary import BinaryReader

NO_STATE = -1
ARC = np.dtype([("label", "<i4"), ("output", "<i4"), ("cost", "<f4"), ("target", "<i4")])

_MAGIC = struct.pack("<i", 2125659606)
_HEADER = struct.Struct("<iiQqqq")  # version, flags, properties, start, states, arcs
_LENGTH, _LABEL = struct.Struct("<i"), struct.Struct("<q")
_SYMBOL_TABLE_SIZES = struct.Struct("<qq")  # next free key, symbols
_SYMBOL_TABLE_FLAGS = (1, 2)  # input, output
_VECTOR_STATE = np.dtype([("final", "<f4"), ("arcs", "<i8")])
_STATES_AT_ONCE = 2**16
_COMPACT_ARC = np.dtype([("label", "<i4"), ("cost", "<f4"), ("target", "<i4")])
_CONST_STATE = np.dtype(
    [("final", "<f4"), ("first", "<u4"), ("arcs", "<u4"), ("epsilons", "<u4", 2)]
)
_IS_ALIGNED, _ALIGNMENT = 4, 16
_VERSION = 2
_EXPANDED, _MUTABLE = 1, 2  # OpenFst finds out any other property itself
_FINAL_LABEL = -1  # The compact layout stores a final cost as an arc with this label.


@dataclass(frozen=True, slots=True)
class Acceptor:
    """A weighted automaton, its arcs in order of source state. Costs are negative logarithms."""

    start: int
    """NO_STATE if the automaton is empty."""
    final_costs: NDArray[np.float32]
    """One per state; infinite where a state is not final."""
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    labels: NDArray[np.int32]
    costs: NDArray[np.float32]

    @property
    def num_states(self) -> int:
        return len(self.final_costs)

    @property
    def num_arcs(self) -> int:
        return len(self.sources)


class Transducer(NamedTuple):
    start: int
    final_costs: NDArray[np.float32]
    bounds: NDArray[np.int64]
    """State s has the arcs from `bounds[s]` up to `bounds[s + 1]`."""
    arcs: NDArray[Any]
    """Of the type ARC."""

    @classmethod
    def of(
        cls, start: int, final_costs: NDArray[np.float32], sources: ArrayLike, arcs: NDArray[Any]
    ) -> Self:
        """From arcs in any order of their sources. Those of one state keep their order."""
        bounds = np.append(0, np.bincount(sources, minlength=len(final_costs)).cumsum())
        return cls(start, final_costs, bounds, arcs.take(np.argsort(sources, kind="stable")))

    @property
    def sources(self) -> NDArray[np.int32]:
        return np.arange(len(self.final_costs), dtype=np.int32).repeat(np.diff(self.bounds))


class FstHeader(NamedTuple):
    layout: str
    is_aligned: bool
    start: int
    num_states: int
    num_arcs: int
    symbols: list[dict[int, str]]


def read_fst_file(path: str | PathLike[str]) -> Acceptor:
    with open_input(path) as stream:
        return read_fst(BinaryReader(stream, str(path)))


def read_fst(reader: BinaryReader) -> Acceptor:
    """Read a `vector` or `compact_acceptor` FST. Of a transducer, the input labels are kept."""
    offset = reader.offset
    header = read_fst_header(reader, ("vector", "compact_acceptor"))
    read_body = _read_vector_body if header.layout == "vector" else _read_compact_body
    final_costs, sources, arcs = read_body(reader, header.num_states)
    _check_body(reader, offset, final_costs, arcs)
    return Acceptor(header.start, final_costs, sources, arcs["target"], arcs["label"], arcs["cost"])


def read_transducer(path: Path) -> Transducer:
    """Read a `const` or `vector` FST, such as a decoding graph. Its arcs are the caller's own."""
    with open_input(path) as stream:
        reader = BinaryReader(stream, str(path))
        header = read_fst_header(reader, ("const", "vector"))
        if header.layout == "const":
            final_costs, bounds, arcs = _read_const_body(reader, path, header)
        else:
            final_costs, sources, arcs = _read_vector_body(reader, header.num_states)
            bounds = sources.searchsorted(np.arange(header.num_states + 1))
    if header.start == NO_STATE:
        raise reader.corrupt("this FST is empty", 0)
    _check_body(reader, 0, final_costs, arcs)
    return Transducer(header.start, final_costs, bounds, arcs)


def read_with_symbols(reader: BinaryReader) -> tuple[Transducer, dict[int, str], dict[int, str]]:
    """Read a `vector` FST, and the names that it stores for its input and its output labels."""
    header = read_fst_header(reader, ("vector",))
    final_costs, sources, arcs = _read_vector_body(reader, header.num_states)
    _check_body(reader, 0, final_costs, arcs)
    inputs, outputs = header.symbols
    return Transducer.of(header.start, final_costs, sources, arcs), inputs, outputs


def write_transducer(path: Path, fst: Transducer) -> None:
    """In the `vector` layout, which every Kaldi program reads."""
    num_states = len(fst.final_costs)
    heads = np.empty(num_states, _VECTOR_STATE)
    heads["final"], heads["arcs"] = fst.final_costs, np.diff(fst.bounds)
    places = (fst.bounds[:-1] * (ARC.itemsize // 4)).repeat(heads.itemsize // 4)
    with atomic_writer(path) as stream:
        stream.write(fst_header("vector", "standard", fst.start, num_states, len(fst.arcs)))
        stream.write(np.insert(fst.arcs.view("<i4"), places, heads.view("<i4")).data)


def write_const_transducer(path: Path, fst: Transducer) -> None:
    """In the `const` layout, which Kaldi's decoders take, and which is far quicker to read."""
    states, sources = np.empty(len(fst.final_costs), _CONST_STATE), fst.sources
    states["final"], states["first"] = fst.final_costs, fst.bounds[:-1]
    states["arcs"] = np.diff(fst.bounds)
    for side, field in enumerate(("label", "output")):
        is_epsilon = fst.arcs[field] == 0
        states["epsilons"][:, side] = np.bincount(sources[is_epsilon], minlength=len(states))
    with atomic_writer(path) as stream:
        stream.write(fst_header("const", "standard", fst.start, len(states), len(fst.arcs)))
        stream.writelines((states.data, fst.arcs.data))


def fst_header(layout: str, arc_type: str, start: int, num_states: int, num_arcs: int) -> bytes:
    names = b"".join(_LENGTH.pack(len(name)) + name.encode() for name in (layout, arc_type))
    properties = _EXPANDED | _MUTABLE * (layout == "vector")
    return _MAGIC + names + _HEADER.pack(_VERSION, 0, properties, start, num_states, num_arcs)


def read_fst_header(
    reader: BinaryReader, layouts: tuple[str, ...], arcs: str = "standard"
) -> FstHeader:
    offset = reader.offset
    if reader.take(len(_MAGIC)) != _MAGIC:
        raise reader.corrupt("no binary FST starts here", offset)
    layout, arc_type = _read_string(reader), _read_string(reader)
    if layout not in layouts or arc_type != arcs:
        raise reader.error(
            f"this FST has type {layout[:40]!r} with {arc_type[:40]!r} arcs; only {arcs} arcs "
            "are read, in the layout that `fstconvert --fst_type=vector` gives",
            offset,
        )
    _, flags, _, start, num_states, num_arcs = reader.unpack(_HEADER)
    if num_states < 0 or not NO_STATE <= start < num_states:
        raise reader.corrupt(f"an FST of {num_states} states starts in state {start}", offset)
    symbols = _read_symbol_tables(reader, flags)
    return FstHeader(layout, bool(flags & _IS_ALIGNED), start, num_states, num_arcs, symbols)


def _check_body(
    reader: BinaryReader, offset: int, final_costs: NDArray[np.float32], arcs: NDArray[Any]
) -> None:
    # Seen as unsigned, a negative state is too large.
    if len(arcs) and arcs["target"].view(np.uint32).max() >= len(final_costs):
        raise reader.corrupt(f"an arc leads outside its FST of {len(final_costs)} states", offset)
    if not (arcs["cost"].min(initial=0) > -np.inf and final_costs.min(initial=0) > -np.inf):
        raise reader.corrupt("a cost in this FST is NaN or minus infinity", offset)


def is_whole_fst(path: Path) -> bool:
    """Whether the file holds all that its header promises. No arc is read, so that it is quick."""
    with open_input(path) as stream:
        reader = BinaryReader(stream, str(path))
        try:
            reader.expect(_MAGIC)
            layout, arc_type = _read_string(reader), _read_string(reader)
            _, flags, _, _, num_states, num_arcs = reader.unpack(_HEADER)
            _read_symbol_tables(reader, flags)
        except InputError:
            return False
        end = reader.offset
        if (layout, arc_type) == ("const", "standard"):
            end += num_states * _CONST_STATE.itemsize + num_arcs * ARC.itemsize
        elif (layout, arc_type) == ("vector", "standard"):
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
                return _holds_states(content, end, num_states)
    return end <= path.stat().st_size


def _holds_states(content: mmap.mmap, offset: int, num_states: int) -> bool:
    """The vector layout's header has no count of arcs, so this steps from state to state."""
    unpack, state_bytes = struct.Struct("<fq").unpack_from, _VECTOR_STATE.itemsize
    for _ in range(num_states):
        if offset + state_bytes > len(content) or (arcs := unpack(content, offset)[1]) < 0:
            return False
        offset += state_bytes + arcs * ARC.itemsize
    return offset == len(content) or num_states == NO_STATE  # a writer to a pipe may not know


_Body = tuple[NDArray[np.float32], NDArray[np.int32], NDArray[Any]]


def _read_vector_body(reader: BinaryReader, num_states: int) -> _Body:
    """Each state's head, of three 32-bit words, says how many arcs of four follow it."""
    heads, pieces = [np.zeros((0, 3), "<u4")], [np.zeros(0, "<u4")]
    while num_states > 0:
        # No more than the heads alone would take, since a pipe may have nothing after this FST.
        ahead = reader.peek(_VECTOR_STATE.itemsize * min(num_states, _STATES_AT_ONCE))
        words, places, place = memoryview(ahead)[: len(ahead) // 4 * 4].cast("I"), [], 0
        while place + 3 <= len(words):
            places.append(place)
            place += 3 + 4 * words[place + 1]
        piece, within = reader.array("<u4", max(place, 3)), np.add.outer(places, range(3))
        heads.append(piece[within])
        pieces.append(np.delete(piece, within.ravel()))
        num_states -= len(places)
    states = np.concatenate(heads).view(_VECTOR_STATE)[:, 0]
    if (states["arcs"] >> 32).any():
        raise reader.corrupt("a state of this FST claims billions of arcs")
    sources = np.arange(len(states), dtype=np.int32).repeat(states["arcs"])
    return states["final"].copy(), sources, np.concatenate(pieces).view(ARC)


def _read_const_body(
    reader: BinaryReader, path: Path, header: FstHeader
) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[Any]]:
    """Straight from the file into arrays, since a graph may take gigabytes."""
    offset, tables = reader.offset, []
    for dtype, count in ((_CONST_STATE, header.num_states), (ARC, header.num_arcs)):
        offset += -offset % _ALIGNMENT if header.is_aligned else 0
        if not 0 <= count * dtype.itemsize <= path.stat().st_size - offset:
            raise reader.corrupt("this FST is cut short", offset)
        tables.append(np.fromfile(path, dtype, count, offset=offset))
        offset += count * dtype.itemsize
    states, arcs = tables
    bounds = np.append(states["first"].astype(np.int64), len(arcs))
    if bounds[0] or (np.diff(bounds) != states["arcs"]).any():
        raise reader.corrupt("the states of this FST are out of order")
    return states["final"].copy(), bounds, arcs


def _read_compact_body(reader: BinaryReader, num_states: int) -> _Body:
    offset = reader.offset
    bounds = reader.array("<u4", num_states + 1).astype(np.int64)
    counts = bounds[1:] - bounds[:-1]
    if bounds[0] != 0 or counts.min(initial=0) < 0:
        raise reader.corrupt("the states of this FST are out of order", offset)
    entries = reader.array(_COMPACT_ARC, int(bounds[-1]))
    states = np.arange(num_states, dtype=np.int32).repeat(counts)
    is_final = entries["label"] == _FINAL_LABEL
    final_costs = np.full(num_states, np.inf, np.float32)
    final_costs[states[is_final]] = entries["cost"][is_final]
    is_arc = ~is_final
    return final_costs, states[is_arc], entries.compress(is_arc)


def _read_string(reader: BinaryReader) -> str:
    (length,) = reader.unpack(_LENGTH)
    return reader.take(length).decode("utf-8", "replace")


def _read_symbol_tables(reader: BinaryReader, flags: int) -> list[dict[int, str]]:
    return [_read_symbol_table(reader) if flags & flag else {} for flag in _SYMBOL_TABLE_FLAGS]


def _read_symbol_table(reader: BinaryReader) -> dict[int, str]:
    reader.take(len(_MAGIC))
    _read_string(reader)
    _, num_symbols = reader.unpack(_SYMBOL_TABLE_SIZES)
    entries = [(_read_string(reader), reader.unpack(_LABEL)[0]) for _ in range(num_symbols)]
    return {label: name for name, label in entries}
