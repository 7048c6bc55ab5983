"""A bundle's decoding graph with its words, in a file that is mapped into memory.

Loading checks only what takes no pass over the graph. The search checks each state and arc that it
uses, so a damaged file gives an error there.
"""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.files.arrays import damaged, map_arrays, write_arrays
from chainlab.kaldi.fst import Transducer, read_transducer
from chainlab.kaldi.tables import read_symbols
from chainlab.kaldi.transitions import Transitions
from chainlab.lang.lm.bundled import RESCORING_LM
from chainlab.search.graph import FINAL, Graph, record_types, search_graph
from chainlab.search.hubs import find_hubs

STORED_GRAPH = "graph/HCLG.arrays"
OWN_GRAPH, OWN_WORDS = "graph/HCLG.fst", "graph/words.txt"
"""A user's graph, which takes the place of the stored one, and its words if they are not lang's."""

_HUB = np.dtype([("phone", "<u4"), ("state", "<u4")])


def words_file(bundle: Bundle) -> Path:
    """The symbol table of the graph in use."""
    return bundle.file(OWN_WORDS if bundle.has(OWN_WORDS) else "lang/words.txt")


def is_rescored(bundle: Bundle) -> bool:
    """Rescoring takes out the costs of the stored graph's LM, which a user's graph may not have."""
    return bundle.has(RESCORING_LM) and not bundle.has(OWN_GRAPH)


class DecodingGraph(NamedTuple):
    graph: Graph
    words: list[str]
    """By output label; empty for a label that has none."""
    hubs: dict[int, int]
    """By the phone before it, the state at which hotwords join."""

    @classmethod
    def of(cls, fst: Transducer, words: list[str], transitions: Transitions) -> Self:
        """A ValueError says why `fst` cannot be searched."""
        graph = search_graph(fst, transitions.pdfs)
        if graph.max_output >= len(words):
            raise ValueError("has words that words.txt lacks")
        return cls(graph, words, find_hubs(fst, transitions))

    @classmethod
    def from_kaldi(cls, fst: Path, words: Path, transitions: Transitions) -> Self:
        """From an `HCLG.fst` and its `words.txt`."""
        names = {label: word for word, label in read_symbols(words).items()}
        by_label = [names.get(label, "") for label in range(max(names, default=0) + 1)]
        try:
            return cls.of(read_transducer(fst), by_label, transitions)
        except ValueError as error:
            raise InputError(fst, f"{error}; use a graph made with this model's tree") from None

    @classmethod
    def load(cls, bundle: Bundle, transitions: Transitions) -> Self:
        if bundle.has(OWN_GRAPH):
            return cls.from_kaldi(bundle.file(OWN_GRAPH), words_file(bundle), transitions)
        arrays, pdfs = map_arrays(path := bundle.file(STORED_GRAPH)), transitions.pdfs
        types = ["<u4", *record_types(len(pdfs)), "<u4", FINAL, _HUB, "u1"]
        if [each.dtype for each in arrays] != types:
            raise damaged(path)
        start, states, arcs, outputs, finals, hubs, text = arrays
        if not (
            len(start) == 1
            and max(start[0], hubs["state"].max(initial=0)) < len(states) - 1
            and len(arcs) == len(outputs) == states["first"][-1] >= states["first"][0]
            and finals["cost"].min(initial=0) > -np.inf
        ):
            raise damaged(path)
        if states["first"][0] != len(pdfs):
            raise InputError(path, "does not belong with 0.trans_mdl; copy both again")
        names, unsigned = text.tobytes().decode(errors="replace").split("\n"), pdfs.astype("<u4")
        unsigned.flags.writeable = False
        graph = Graph(int(start[0]), states, arcs, outputs, len(names) - 1, finals, unsigned)
        return cls(graph, names, dict(hubs.tolist()))

    def save(self, bundle: Path) -> None:
        graph, path = self.graph, bundle / STORED_GRAPH
        start, hubs = np.array([graph.start], "<u4"), np.array([*self.hubs.items()], _HUB)
        text = np.frombuffer("\n".join(self.words).encode(), "u1")
        path.parent.mkdir(exist_ok=True)
        write_arrays(
            path, [start, graph.states, graph.arcs, graph.outputs, graph.finals, hubs, text]
        )
