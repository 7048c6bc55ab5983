"""A chain model's transition model, whose transition-ids are the input labels of its graphs."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import InputError
from chainlab.kaldi.binary import BINARY_MARKER, BinaryReader

# One state, whose first transition is its self-loop.
_CHAIN_STATE = r"<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 \S+ "
_CHAIN_ENTRY = rf"</ForPhones> {_CHAIN_STATE}<Transition> 1 \S+ </State> <State> 1 </State>"
_TABLES = r"<Tuples> \d+ ([\d ]+) </Tuples> <LogProbs> \[ ([^]]+) \]"
_TAGGED_INT = np.dtype([("width", "u1"), ("value", "<i4")])
_NO_PDF = -1
_CHAIN_STATES = [(0, 1, [0, 1]), (_NO_PDF, _NO_PDF, [])]  # two pdf classes, and the targets

_Tables = tuple[NDArray[Any], NDArray[np.float32]]
"""The fields of all tuples in a row, and the transitions' log probabilities."""


@dataclass(frozen=True)
class Transitions:
    """The arrays are indexed by transition-id, and 0 stands for epsilon.

    An even id is the first frame of a phone. The odd one before it is the self-loop that follows.
    """

    phones: NDArray[np.int32]
    pdfs: NDArray[np.int32]
    costs: NDArray[np.float32]
    first_frames: dict[tuple[int | None, ...], int]
    """The even ids, by phone, first pdf and self-loop's pdf."""

    @classmethod
    def read(cls, path: Path) -> Self:
        content = path.read_bytes()
        try:
            if content.startswith(BINARY_MARKER):
                tables = _binary_tables(BinaryReader(content, str(path)))
            else:
                tables = _text_tables(" ".join(content.decode("ascii", "replace").split()))
            if not tables:
                problem = "is not a transition model with the chain topology"
                raise InputError(path, f"{problem}; use the one that stage 4 wrote")
            phones, _, first, loop = tables[0].reshape(-1, 4).T
            costs = -tables[1].reshape(2 * len(phones) + 1)
            if min(phones.min(), first.min(), loop.min()) < 0:
                raise ValueError
        except (ValueError, OverflowError):
            raise InputError(path, "is corrupt; copy it again") from None
        tuples = zip(phones.tolist(), first.tolist(), loop.tolist(), strict=True)
        return cls(
            np.insert(phones.repeat(2), 0, 0),
            np.insert(np.stack([loop, first], axis=1).ravel(), 0, 0),
            costs,
            {key: 2 * number for number, key in enumerate(tuples, 1)},
        )


def starts_phone(ids: NDArray[np.int32]) -> NDArray[np.bool_]:
    return np.asarray((ids > 0) & (ids % 2 == 0))


def _text_tables(text: str) -> _Tables | None:
    """None if the topology is not the chain's."""
    tables = re.search(_TABLES, text)
    if not tables or len(re.findall(_CHAIN_ENTRY, text)) != text.count("<TopologyEntry>"):
        return None
    return np.array(tables[1].split(), np.int32), np.array(tables[2].split(), np.float32)


def _binary_tables(reader: BinaryReader) -> _Tables | None:
    """None if the topology is not the chain's."""
    reader.expect(BINARY_MARKER + b"<TransitionModel> <Topology> ")
    for _ in range(2):  # the phones, and each one's entry
        reader.array("<i4", reader.count())
    if reader.int32() >= 0:  # a plain HMM, with one pdf class for each state
        return None
    for _ in range(reader.count()):
        if [_read_state(reader) for _ in range(reader.count())] != _CHAIN_STATES:
            return None
    reader.expect(b"</Topology> <Tuples> ")
    fields = reader.array(_TAGGED_INT, 4 * reader.count())["value"]
    reader.expect(b"</Tuples> <LogProbs> FV ")
    return fields, reader.array("<f4", reader.count())


def _read_state(reader: BinaryReader) -> tuple[int, int, list[int]]:
    forward_class, loop_class = reader.int32(), reader.int32()
    transitions = [(reader.int32(), reader.float32()) for _ in range(reader.count())]
    return forward_class, loop_class, [target for target, _ in transitions]
