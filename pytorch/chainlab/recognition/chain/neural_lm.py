"""Chooses among a lattice's best paths with a small neural LM, which spells words from pieces."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from chainlab.networks.session import NETWORK, Network
from chainlab.search.lattice import Lattice
from chainlab.search.n_best import n_best

NEURAL_LM, TOKENIZER = "neural_lm", "tokenizer.json"
"""The first is a bundle's folder, and the entry of its manifest that has the LM's weight."""
_PATHS, _BEAM = 100, 8


class Rivals(NamedTuple):
    """An utterance's best paths."""

    paths: list[NDArray[Any]]
    texts: list[str]
    costs: NDArray[np.float64]
    changes: NDArray[np.float64]
    """What each costs more under the neural LM than in the graph."""

    def best(self, weight: float) -> int:
        """With this share of the graph's costs given to the neural LM."""
        return int((self.costs + weight * self.changes).argmin())


class NeuralLm:
    def __init__(self, folder: Path) -> None:
        self._network = Network(folder / NETWORK)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))

    def costs(self, sentences: Sequence[str]) -> NDArray[np.float64]:
        """The negative log probability of each, with its end."""
        pieces = [self._tokenizer.encode(sentence).ids for sentence in sentences]
        boundary, lengths = self._tokenizer.get_vocab_size(), np.array([*map(len, pieces)])
        tokens = np.full((lengths.max() + 2, len(pieces)), boundary)
        for column, own in enumerate(pieces):
            tokens[1 : len(own) + 1, column] = own
        logs = self._network(tokens=tokens)["logs"]
        return np.asarray(-logs.cumsum(0, np.float64)[lengths, np.arange(len(pieces))])

    def rivals(self, lattice: Lattice, words_of: Callable[[list[int]], list[str]]) -> Rivals:
        """Of a lattice that has been weighed. Its own best path comes first."""
        found = n_best(lattice, _PATHS, _BEAM) or [(lattice.best_path(), 0.0)]
        paths, costs = [path for path, _ in found], np.array([cost for _, cost in found])
        texts = [" ".join(words_of(x["output"][x["output"] > 0].tolist())) for x in paths]
        in_graph = costs - [path["acoustic"].sum() for path in paths]
        return Rivals(paths, texts, costs, self.costs(texts) - in_graph)
