"""Finds held-out transcripts in an LM's text, where they would flatter the error rate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from chainlab.lang.lm.texts import Text
from chainlab.lang.ngram.trie import GAP, Indices

# Long enough not to recur by chance, and short enough to fit in most sentences.
_RUN = 7
_MIN_SHARE_OF_RUNS = 0.4
_MAX_SHARE_BY_CHANCE = 0.01
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 2**22


def describe_leak(
    text: Text, name: str, held_out: Sequence[tuple[str, ...]], training: Text
) -> str | None:
    """None unless `text` seems to contain transcripts of the set `name`."""
    leaked = _find_leaked(text, held_out, training)
    if len(leaked) <= _MAX_SHARE_BY_CHANCE * len(held_out):
        return None
    return (
        f"{text.name} seems to contain {len(leaked)} of the {len(held_out)} {name} transcripts, "
        f"such as '{' '.join(leaked[0][:_RUN])} ...', so the error rate on {name} is too low"
    )


def _find_leaked(
    text: Text, held_out: Sequence[tuple[str, ...]], training: Text
) -> list[tuple[str, ...]]:
    """The transcripts that `text` largely contains. Stock phrases, which training has, are not."""
    numbers = {word: number for number, word in enumerate(text.words)}
    runs = [_runs(np.array([numbers.get(w, GAP) for w in each], np.int32)) for each in held_out]
    wanted = np.concatenate([np.zeros(0, np.uint64), *runs])
    wanted = np.setdiff1d(wanted, _runs(training.numbered(numbers)))
    found: set[int] = set()
    for start in range(0, len(text.tokens) if len(wanted) else 0, _CHUNK):
        present = _runs(text.tokens[start : start + _CHUNK + _RUN - 1])
        nearest = wanted.take(np.searchsorted(wanted, present), mode="clip")
        found.update(present[nearest == present].tolist())
    return [
        transcript
        for transcript, own in zip(held_out, runs, strict=True)
        if sum(run in found for run in own.tolist()) > _MIN_SHARE_OF_RUNS * len(own)
    ]


def _runs(tokens: Indices) -> NDArray[np.uint64]:
    """A hash of each run of words."""
    hashes = np.zeros(max(0, len(tokens) - _RUN + 1), np.uint64)
    for offset in range(_RUN):
        hashes += tokens[offset : offset + len(hashes)].astype(np.uint64)
        hashes *= _MULTIPLIER
    return hashes
