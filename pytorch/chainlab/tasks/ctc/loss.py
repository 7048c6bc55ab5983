"""The CTC loss, with a penalty on the blank.

With many units, a new network learns the blank everywhere first, and puts the labels wherever they
are easiest to place: at the utterance's edge, from where it cannot hear them. It may never leave.
While the blank is dear, labels spread over the speech, and are learnt from their sound.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from chainlab.models.spectra import frame_mask
from chainlab.recognition.ctc.paths import BLANK_NUMBER


class Labels(NamedTuple):
    """What a minibatch's sequences say. It stays on the host, where torch wants the lengths."""

    sequences: Tensor
    """The numbers of those that have labels. The other fields are of these alone."""
    frames: Tensor
    counts: Tensor
    units: Tensor
    """Of one sequence after another."""

    @classmethod
    def of(cls, units: Sequence[Sequence[int] | None], frames: Tensor) -> Self:
        kept = {number: own for number, own in enumerate(units) if own is not None}
        columns = (kept, map(len, kept.values()), chain.from_iterable(kept.values()))
        sequences, counts, joined = (torch.tensor(list(x), dtype=torch.long) for x in columns)
        return cls(sequences, frames[sequences], counts, joined)


def ctc_loss(output: Tensor, labels: Labels, blank_penalty: float) -> Tensor:
    """Summed over sequences. `output` is log probabilities, [sequences, frames, units]."""
    sequences, frames, _, units = (each.to(output.device, non_blocking=True) for each in labels)
    if not len(sequences):
        return output[sequences].sum()
    is_blank = torch.arange(output.shape[2], device=output.device) == BLANK_NUMBER
    scores = output.index_select(0, sequences) - blank_penalty * is_blank
    lengths = (labels.frames, labels.counts)
    loss = functional.ctc_loss(scores.transpose(0, 1), units, *lengths, reduction="sum")
    # torch takes the scores to be normalised, and so adds their exponentials to the gradient.
    surplus = (scores.exp().sum(2) * frame_mask(frames, scores.shape[1])).sum()
    return loss - (surplus - surplus.detach())
