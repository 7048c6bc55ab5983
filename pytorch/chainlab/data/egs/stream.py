"""Minibatches in the order that an archive, a script file or a pipe delivers the egs."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from chainlab.data.egs.batch import Batch, Window, collate, fit_window
from chainlab.data.egs.references import ReferredFrames
from chainlab.kaldi.egs import Chunk, Shape, read_example
from chainlab.kaldi.rspecifier import table_entries


def read_egs(
    rspecifier: str | os.PathLike[str],
    minibatch_size: int = 64,
    left_context: int | None = None,
    right_context: int | None = None,
    frame_shift: int = 0,
    *,
    trust_code: bool = False,
) -> Iterator[Batch]:
    """Read Kaldi's chain egs as minibatches of at most `minibatch_size` sequences.

    Sequences of one shape go together, whether or not the egs were merged, and partial minibatches
    come last. The contexts count input frames, and default to all that is stored. `frame_shift`
    acts as in `nnet3-chain-copy-egs --frame-shift`. `trust_code` lets the commands in a script
    file run.

        for batch in read_egs("ark:cegs.1.ark", minibatch_size=64):
            output, xent_output = model(batch.features)
    """
    if minibatch_size < 1:
        raise ValueError(f"minibatch_size must be at least 1, but is {minibatch_size}")
    waiting: dict[tuple[Shape, Window, ReferredFrames | None], list[Chunk]] = {}
    frames_beside = cache(ReferredFrames)
    for key, reader in table_entries(os.fspath(rspecifier), trust_code):
        for chunk in read_example(reader, key):
            shape = chunk.shape
            window = fit_window(shape, left_context, right_context, frame_shift, reader.name)
            frames = frames_beside(Path(reader.name).parent) if shape.refers else None
            # Once the window is cut out, it no longer matters how much more was stored.
            kind = (shape._replace(left_context=0, right_context=0), window, frames)
            waiting.setdefault(kind, []).append(chunk)
            if len(waiting[kind]) == minibatch_size:
                yield collate(waiting.pop(kind), window, frames)
    for (_, window, frames), chunks in waiting.items():
        yield collate(chunks, window, frames)
