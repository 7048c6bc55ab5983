"""The order of one pass over the egs: random enough to train on, local enough to read fast."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# A block is about half a megabyte of one archive. A window's blocks come from all over the egs,
# and together fit in the page cache, so a disk sees few seeks however the window is mixed.
BLOCK_SIZE = 64
WINDOW_SIZE = 256 * BLOCK_SIZE


def plan_minibatches(
    buckets: NDArray[np.integer], minibatch_size: int | Sequence[int], seed: Sequence[int] | None
) -> list[NDArray[np.intp]]:
    """Divide the egs' numbers into minibatches, within each of which `buckets` is constant.

    `minibatch_size` is for all buckets, or has a number for each.
    """
    if np.min(minibatch_size) < 1:
        raise ValueError(f"minibatch_size must be at least 1, but is {minibatch_size}")
    order = np.arange(len(buckets)) if seed is None else _shuffled(len(buckets), seed)
    buckets_in_order = buckets[order]
    places = np.argsort(buckets_in_order, kind="stable")
    bucket_ends = np.bincount(buckets_in_order).cumsum().tolist()
    sizes = np.broadcast_to(minibatch_size, len(bucket_ends)).tolist()
    spans = [
        (start, min(start + size, end))
        for begin, end, size in zip([0, *bucket_ends], bucket_ends, sizes, strict=False)
        for start in range(begin, end, size)
    ]
    # Ordered by their first egs, the minibatches of all buckets move through the windows together.
    turns = np.argsort(places[[start for start, _ in spans]])
    numbers = order[places]
    return [numbers[slice(*spans[turn])] for turn in turns.tolist()]


def _shuffled(count: int, seed: Sequence[int]) -> NDArray[np.intp]:
    generator = np.random.default_rng(list(seed))
    blocks = generator.permutation(-(-count // BLOCK_SIZE))
    order = (blocks[:, None] * BLOCK_SIZE + np.arange(BLOCK_SIZE)).ravel()
    order = order[order < count]
    for window in np.array_split(order, max(1, round(count / WINDOW_SIZE))):
        generator.shuffle(window)
    return order
