"""A model in a form that compresses to about three bytes for each n-gram.

The trie's rows are sorted, so they are stored as differences, and a probability takes one byte.
Words and back-off weights follow from the rest.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.trie import Indices, Level, Trie, Values

# A code is this times the root of the cost, so that likely n-grams are stored the most exactly.
_SCALE = 55
_NEVER = 255


def pack_model(path: Path, model: NgramModel) -> None:
    arrays: dict[str, NDArray[Any]] = {"unigrams": model.probabilities[0].astype(np.float32)}
    for n, level in enumerate(model.trie.levels[1:], 1):
        arrays[f"histories{n}"] = _byte_planes(level.histories)
        arrays[f"suffixes{n}"] = _byte_planes(level.suffixes)
        arrays[f"codes{n}"] = _codes(model.probabilities[n])
    np.savez(path, allow_pickle=False, **arrays)


def unpack_model(path: Path) -> NgramModel:
    with np.load(path, allow_pickle=False) as arrays:
        probabilities = [arrays["unigrams"].astype(np.float64)]
        words = np.arange(len(probabilities[0]), dtype=np.int32)
        levels = [Level(np.zeros_like(words), words, np.zeros_like(words))]
        while f"codes{(n := len(levels))}" in arrays:
            histories, suffixes = (_rows(arrays[f"{key}{n}"]) for key in ("histories", "suffixes"))
            levels.append(Level(histories, levels[-1].words[suffixes], suffixes))
            probabilities.append(np.exp(-np.square(arrays[f"codes{n}"] / _SCALE)))
    return NgramModel(Trie(levels), probabilities)


def _codes(probabilities: Values) -> NDArray[np.uint8]:
    """Rounded down in probability, so that every history leaves some for backing off."""
    costs = -np.log(probabilities.clip(1e-99, 1))
    return np.asarray(np.ceil(_SCALE * np.sqrt(costs)).clip(1, _NEVER), np.uint8)


def _byte_planes(rows: Indices) -> NDArray[np.uint8]:
    return np.diff(rows, prepend=0).astype("<i4").view(np.uint8).reshape(-1, 4).T.copy()


def _rows(planes: NDArray[np.uint8]) -> Indices:
    return planes.T.copy().view("<i4").cumsum(dtype=np.int32)
