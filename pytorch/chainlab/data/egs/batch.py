"""A minibatch, and how chunks of one shape become one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from chainlab.data.egs.references import ReferredFrames
from chainlab.errors import InputError
from chainlab.kaldi.egs import Chunk, Shape
from chainlab.lfmmi.supervision import Supervision


@dataclass(frozen=True)
class Batch:
    features: Tensor
    """[sequences, left_context + subsampling × frames + right_context, feat_dim]"""
    ivectors: Tensor | None
    """[sequences, ivector_dim]"""
    supervision: Supervision
    left_context: int
    right_context: int
    utterances: Sequence[str] = ()
    """The id of each sequence's utterance; empty where that is not known."""
    output: str = "output"
    """The name of the output that the supervision is for."""

    def to(self, device: torch.device | str) -> Self:
        non_blocking = torch.device(device).type == "cuda"
        moved = self._map(lambda tensor: tensor.to(device, non_blocking=non_blocking))
        return replace(moved, supervision=self.supervision.to(device))

    def pin_memory(self) -> Self:
        """A copy that `to` can send to a GPU while the GPU works on the minibatch before."""
        return replace(self._map(Tensor.pin_memory), supervision=self.supervision.pin_memory())

    def _map(self, change: Callable[[Tensor], Tensor]) -> Self:
        ivectors = None if self.ivectors is None else change(self.ivectors)
        return replace(self, features=change(self.features), ivectors=ivectors)


class Window(NamedTuple):
    """The input frames to cut out: contexts around the chunk once its times have been shifted."""

    left_context: int
    right_context: int
    shift: int


def fit_window(
    shape: Shape, left_context: int | None, right_context: int | None, frame_shift: int, name: str
) -> Window:
    """Check a request against what the file `name` stores. A context of None takes all there is."""
    # Kaldi moves the outputs too, by the nearest multiple of the subsampling factor.
    half = shape.subsampling // 2
    shift = (frame_shift + half) % shape.subsampling - half
    sides = (
        ("left", left_context, shape.left_context, shift),
        ("right", right_context, shape.right_context, -shift),
    )
    contexts = []
    for side, wanted, stored, lost in sides:
        if wanted is not None and wanted < 0:
            raise ValueError(f"{side}_context must not be negative, but is {wanted}")
        if wanted is not None and wanted + lost > stored:
            reason = f" ({wanted}, with a frame shift of {frame_shift})" if lost else ""
            raise InputError(
                name,
                f"the egs store {stored} frames of {side} context, but {wanted + lost} are "
                f"needed{reason}; make the egs with more context, or use a network that needs less",
            )
        contexts.append(stored - lost if wanted is None else wanted)
    return Window(contexts[0], contexts[1], shift)


def collate(chunks: Sequence[Chunk], window: Window, frames: ReferredFrames | None) -> Batch:
    """Join chunks that have the same output and number of frames, and all fit `window`."""
    left, right, shift = window
    features = [chunk.features(left + shift, right - shift) for chunk in chunks]
    if frames:
        features = list(map(frames.look_up, features))
    ivectors = [chunk.ivector for chunk in chunks if chunk.ivector is not None]
    supervision = Supervision.pack(
        [chunk.numerator for chunk in chunks],
        num_pdfs=chunks[0].shape.num_pdfs,
        weights=np.array([chunk.weight for chunk in chunks]),
        deriv_weights=np.array([chunk.deriv_weights for chunk in chunks]),
    )
    return Batch(
        torch.from_numpy(np.array(features, np.float32)),
        torch.from_numpy(np.array(ivectors, np.float32)) if ivectors else None,
        supervision,
        left,
        right,
        [chunk.utterance for chunk in chunks],
        chunks[0].shape.output,
    )
