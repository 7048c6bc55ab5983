"""Makes Kaldi cut an utterance into the same chunks in every run.

`nnet3-chain-get-egs` spreads the frames that no chunk covers evenly before, between and after the
chunks, and deals out the remainder by a generator that `--srand` does not reach. So we hold back
the last few frames of an utterance, until there is no remainder.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations_with_replacement


@cache
def reproducible_length(frames: int, widths: tuple[int, ...], subsampling: int) -> int:
    """The longest such length up to `frames`, which must be at least the shortest chunk."""
    rounded = [-(-width // subsampling) * subsampling for width in widths]
    while any(_remainder(frames, chunks, subsampling) for chunks in _best_splits(frames, *rounded)):
        frames -= 1
    return frames


def _remainder(frames: int, chunks: list[int], subsampling: int) -> int:
    uncovered = -(-(frames - sum(chunks)) // subsampling)
    return max(uncovered, 0) % (len(chunks) + 1)


def _best_splits(frames: int, primary: int, *others: int) -> list[list[int]]:
    """Those that Kaldi chooses among. A frame left out costs 2, and a frame used twice 1."""
    costs = [
        (max(sum(chunks) - frames, 2 * (frames - sum(chunks))), chunks)
        for chunks in _splits(frames, primary, others)
        if chunks and max(chunks) <= frames
    ]
    return [chunks for cost, chunks in costs if cost < min(costs)[0] + 2]


def _splits(frames: int, primary: int, others: tuple[int, ...]) -> Iterator[list[int]]:
    """Up to two of the other widths, and primary ones to just below or above the length."""
    for count in range(3):
        for chosen in combinations_with_replacement(others, count):
            fitting = max(frames - sum(chosen), 0) // primary
            for repeats in (fitting, fitting + 1):
                yield [*chosen, *[primary] * repeats]
