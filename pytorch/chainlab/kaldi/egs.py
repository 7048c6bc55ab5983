"""Kaldi's chain examples (`NnetChainExample`), each taken apart into its sequences."""

import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.binary import BinaryReader
from chainlab.kaldi.fst import Acceptor, read_fst
from chainlab.kaldi.indexes import Grid, read_grid
from chainlab.kaldi.matrix import StoredMatrix, read_stored_matrix, read_vector
from chainlab.kaldi.merged_fst import split_merged_fst

REFERENCE_MARK = -(2.0**100)
"""It begins each input row of an eg that refers to its frames. No feature has this value."""

_USUAL_SUBSAMPLING = 3
_UNTAGGED_COUNT = struct.Struct("<xi")
# After the utterance comes the chunk's first frame, which `--long-key` follows with its sizes.
_CHUNK_IN_KEY = re.compile(r"--?\d+(-\d+-\d+-\d+-v1)?$")
_MERGED_KEY = re.compile(r"merged-\d+-\d+")


class Shape(NamedTuple):
    """The sizes of a sequence. `frames` counts outputs, and the contexts count input frames."""

    frames: int
    subsampling: int
    left_context: int
    right_context: int
    feat_dim: int
    ivector_dim: int
    num_pdfs: int
    output: str = "output"
    """The name of the network's output that it supervises."""
    refers: bool = False
    """Whether its input holds references in place of frames."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """One sequence of an example, with the supervision of one output."""

    utterance: str
    """Empty in a merged example, which does not store it."""
    shape: Shape
    stored_features: StoredMatrix
    """The input rows of the whole example, which may hold other sequences too."""
    first_row: int
    ivector: NDArray[np.floating] | None
    numerator: Acceptor
    weight: float
    deriv_weights: NDArray[np.floating]

    def features(self, left_context: int, right_context: int) -> NDArray[np.floating]:
        """The chunk's input frames, with no more context than is stored."""
        origin = self.first_row + self.shape.left_context
        end = origin + self.shape.subsampling * self.shape.frames
        return self.stored_features.decode(slice(origin - left_context, end + right_context))


class _Input(NamedTuple):
    grid: Grid
    matrix: StoredMatrix


class _Output(NamedTuple):
    name: str
    grid: Grid
    num_pdfs: int
    weight: float
    numerators: list[Acceptor]
    deriv_weights: NDArray[np.floating]
    """[frames, sequences]"""
    is_whole: bool
    """Whether it is of a whole utterance, as in a flat start."""


def read_example(reader: BinaryReader, key: str = "") -> list[Chunk]:
    """Read one example. It has several chunks if it is merged, or has several outputs."""
    start = reader.offset
    reader.expect(b"<Nnet3ChainEg> <NumInputs> ")
    inputs = dict(_read_input(reader) for _ in range(reader.count()))
    reader.expect(b"<NumOutputs> ")
    num_outputs = reader.count()
    if not num_outputs or inputs.keys() - {"ivector"} != {"input"}:
        raise reader.error(
            f"this eg has the inputs {sorted(inputs)} and {num_outputs} outputs; chainlab reads "
            "egs with 'input', optionally 'ivector', and at least one output",
            start,
        )
    outputs = [_read_output(reader) for _ in range(num_outputs)]
    reader.expect(b"</Nnet3ChainEg> ")
    utterance = key if outputs[0].is_whole else _CHUNK_IN_KEY.sub("", key)
    if outputs[0].grid.sequences > 1 or _MERGED_KEY.fullmatch(key):
        utterance = ""
    try:
        return [
            chunk
            for output in outputs
            for chunk in _assemble_chunks(utterance, inputs["input"], inputs.get("ivector"), output)
        ]
    except ValueError as error:
        raise reader.corrupt(str(error), start) from None


def _assemble_chunks(
    utterance: str, features: _Input, ivectors: _Input | None, output: _Output
) -> list[Chunk]:
    sequences, frames = output.grid.sequences, len(output.grid.times)
    if features.grid.sequences != sequences or (ivectors and ivectors.grid.sequences != sequences):
        raise ValueError("the inputs and the output of this eg differ in their sequences")
    times = features.grid.times
    if times.step != 1:
        raise ValueError("the input frames of this eg are not consecutive")
    subsampling = output.grid.times.step if frames > 1 else _USUAL_SUBSAMPLING
    left_context = output.grid.times.start - times.start
    right_context = len(times) - left_context - subsampling * frames
    if left_context <= -subsampling or right_context <= -2 * subsampling:
        raise ValueError("the input frames of this eg do not cover its output frames")

    vectors = None
    if ivectors is not None:
        # nnet3 networks read the i-vector labelled with time 0, should there be several.
        ivector_times = ivectors.grid.times
        first = ivector_times.index(min(ivector_times, key=abs))
        vectors = ivectors.matrix.decode(slice(first, None, len(ivector_times)))

    shape = Shape(
        frames,
        subsampling,
        left_context,
        right_context,
        feat_dim=features.matrix.codes.shape[1],
        ivector_dim=0 if vectors is None else vectors.shape[1],
        num_pdfs=output.num_pdfs,
        output=output.name,
        refers=REFERENCE_MARK in features.matrix.codes[:1, :1].ravel().tolist(),
    )
    return [
        Chunk(
            utterance,
            shape,
            features.matrix,
            first_row=sequence * len(times),
            ivector=None if vectors is None else vectors[sequence],
            numerator=numerator,
            weight=output.weight,
            deriv_weights=output.deriv_weights[:, sequence],
        )
        for sequence, numerator in enumerate(output.numerators)
    ]


def _read_input(reader: BinaryReader) -> tuple[str, _Input]:
    reader.expect(b"<NnetIo> ")
    name = reader.token()
    grid = read_grid(reader, time_major=False)
    matrix = read_stored_matrix(reader)
    if len(matrix.codes) != grid.rows:
        raise reader.corrupt(f"{len(matrix.codes)} rows have {grid.rows} indexes")
    reader.expect(b"</NnetIo> ")
    return name, _Input(grid, matrix)


def _read_output(reader: BinaryReader) -> _Output:
    start = reader.offset
    reader.expect(b"<NnetChainSup> ")
    name = reader.token()
    grid = read_grid(reader, time_major=True)
    reader.expect(b"<Supervision> <Weight> ")
    weight = reader.float32()
    reader.expect(b"<NumSequences> ")
    sequences = reader.count()
    reader.expect(b"<FramesPerSeq> ")
    frames = reader.count()
    reader.expect(b"<LabelDim> ")
    num_pdfs = reader.count()
    if (sequences, frames) != (grid.sequences, len(grid.times)):
        sizes = f"{sequences} sequences of {frames} frames have {grid.rows} indexes"
        raise reader.corrupt(sizes, start)
    unconstrained = reader.accept(b"<End2End> T")
    numerators = _read_numerators(reader, unconstrained, sequences, frames, num_pdfs)
    if was_aligned := reader.accept(b"<AlignmentPdfs> "):
        reader.take(4 * reader.unpack(_UNTAGGED_COUNT)[0])
    reader.expect(b"</Supervision> ")
    deriv_weights = _read_deriv_weights(reader, grid.rows).reshape(frames, sequences)
    reader.expect(b"</NnetChainSup> ")
    is_whole = unconstrained and not was_aligned
    return _Output(name, grid, num_pdfs, weight, numerators, deriv_weights, is_whole)


def _read_numerators(
    reader: BinaryReader, unconstrained: bool, sequences: int, frames: int, num_pdfs: int
) -> list[Acceptor]:
    start = reader.offset
    if unconstrained:
        reader.expect(b"<Fsts> ")
        fsts = [read_fst(reader) for _ in range(sequences)]
        reader.expect(b"</Fsts> ")
    else:
        reader.accept(b"<End2End> F")  # Absent from egs older than flat-start training.
        fsts = [read_fst(reader)]
    for fst in fsts:
        if fst.num_arcs and not 1 <= fst.labels.min() <= fst.labels.max() <= num_pdfs:
            labels = f"{fst.labels.min()} to {fst.labels.max()}"
            raise reader.corrupt(f"a numerator has labels {labels}, not 1 to {num_pdfs}", start)
    try:
        return fsts if unconstrained else split_merged_fst(fsts[0], sequences, frames)
    except ValueError as error:
        raise reader.corrupt(f"the merged numerator cannot be split: {error}", start) from None


def _read_deriv_weights(reader: BinaryReader, rows: int) -> NDArray[np.floating]:
    start = reader.offset
    weights: NDArray[np.floating] = np.empty(0)
    if reader.accept(b"<DW2> "):
        weights = read_vector(reader)
    elif reader.accept(b"<DW> "):
        weights = reader.array("u1", reader.unpack(_UNTAGGED_COUNT)[0]) / np.float32(255)
    if len(weights) not in (0, rows):
        raise reader.corrupt(f"{rows} frames have {len(weights)} deriv_weights", start)
    return weights if len(weights) else np.ones(rows, np.float32)
