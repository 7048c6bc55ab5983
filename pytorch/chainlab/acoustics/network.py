"""A chain network, run over an utterance or a stream as its frames arrive."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from chainlab.features.front_end import Frames
from chainlab.networks.session import Run

CHUNK_OUTPUT_FRAMES = 50
_MAX_OUTPUTS_AT_ONCE = 500


@dataclass(frozen=True)
class NetworkShape:
    """What `bundle.json` says of a chain network."""

    feat_dim: int
    ivector_dim: int
    num_pdfs: int
    subsampling: int
    left_context: int
    right_context: int
    cmvn_options: list[str] | None
    delay: int | None
    """The outputs to drop at a stream's start, if the network has states. One that has none takes
    chunks of `CHUNK_OUTPUT_FRAMES`, each with all its context."""


class NetworkStream:
    """Context beyond the edges repeats the first and last frame, as in the egs."""

    def __init__(self, run: Run, shape: NetworkShape, states: Mapping[str, Frames]) -> None:
        """`run` takes `features`, any `ivectors` and the `states`, and gives `output` and each
        state's successor, under its name with `next_` before it.
        """
        self._run, self._shape, self._states = run, shape, states
        self._held: Frames = np.zeros((0, shape.feat_dim), np.float32)
        self._last = self._held
        self._received, self._given = 0, -(shape.delay or 0)
        is_chunked = shape.delay is None
        self._overlap = (shape.left_context + shape.right_context) * is_chunked
        self._step = shape.subsampling * (CHUNK_OUTPUT_FRAMES if is_chunked else 1)
        self._max_width = self._step * (1 if is_chunked else _MAX_OUTPUTS_AT_ONCE)

    def accept(self, frames: Frames, ivector: Frames | None, is_last: bool) -> Frames:
        """The outputs whose context is now whole."""
        shape, first = self._shape, self._given
        before = frames[:1].repeat(0 if self._received else shape.left_context, 0)
        held = np.concatenate([self._held, before, frames], dtype=np.float32)
        self._received += len(frames)
        self._last = held[-1:] if len(frames) else self._last
        total = -(-self._received // shape.subsampling)
        if is_last and total:
            width = -(-(total - first) * shape.subsampling // self._step) * self._step
            held = np.concatenate([held, self._last.repeat(self._overlap + width, 0)])
            held = held[: self._overlap + width]
        outputs = [np.zeros((0, shape.num_pdfs), np.float32)]
        while (ready := (len(held) - self._overlap) // self._step * self._step) > 0:
            width = min(ready, self._max_width)
            outputs.append(self._advance(held[: self._overlap + width], ivector))
            held = held[width:]
        self._held = held
        self._given += sum(map(len, outputs))
        return np.concatenate(outputs)[max(0, -first) : total - first]

    def _advance(self, frames: Frames, ivector: Frames | None) -> Frames:
        speaker = {} if ivector is None else {"ivectors": ivector[None].astype(np.float32)}
        found = self._run(features=frames[None], **speaker, **self._states)
        self._states = {name: found[f"next_{name}"] for name in self._states}
        output: Frames = found["output"][0]
        return output
