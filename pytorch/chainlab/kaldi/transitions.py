"""A chain model's transition model, whose transition-ids are the input labels of its graphs."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import InputError
from chainlab.kaldi.binary import BINARY_MARKER
from chainlab.kaldi.pipes import run_kaldi

# One state, whose first transition is its self-loop.
_CHAIN_STATE = r"<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 \S+ "
_CHAIN_ENTRY = rf"</ForPhones> {_CHAIN_STATE}<Transition> 1 \S+ </State> <State> 1 </State>"
_TABLES = r"<Tuples> \d+ ([\d ]+) </Tuples> <LogProbs> \[ ([^]]+) \]"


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
        text = " ".join(_as_text(path).split())
        tables = re.search(_TABLES, text)
        if not tables or len(re.findall(_CHAIN_ENTRY, text)) != text.count("<TopologyEntry>"):
            problem = "is not a transition model with the chain topology"
            raise InputError(path, f"{problem}; use the one that stage 4 wrote")
        try:
            phones, _, first, loop = np.array(tables[1].split(), np.int32).reshape(-1, 4).T
            costs = -np.array(tables[2].split(), np.float32).reshape(2 * len(phones) + 1)
        except ValueError:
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


def _as_text(path: Path) -> str:
    content = path.read_bytes()
    if content.startswith(BINARY_MARKER):
        command = ["copy-transition-model", "--binary=false", path.name, "-"]
        content = run_kaldi(command, cwd=path.parent)
    return content.decode("ascii", "replace")
