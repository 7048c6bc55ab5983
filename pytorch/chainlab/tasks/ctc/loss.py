"""The CTC loss, with a penalty on the blank.

With many units, a new network learns the blank everywhere first, and puts the labels wherever they
are easiest to place: at the utterance's edge, from where it cannot hear them. It may never leave.
While the blank is dear, labels spread over the speech, and are learnt from their sound.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from chainlab.models.spectra import frame_mask
from chainlab.recognition.ctc.paths import BLANK_NUMBER


def ctc_loss(
    output: Tensor, lengths: Tensor, labels: Sequence[Sequence[int]], blank_penalty: float
) -> Tensor:
    """Summed over sequences. `output` is log probabilities, [sequences, frames, units]."""
    if not labels:
        return output.sum()
    joined = torch.tensor([unit for each in labels for unit in each], dtype=torch.long)
    counts = torch.tensor(list(map(len, labels)))
    is_blank = torch.arange(output.shape[2], device=output.device) == BLANK_NUMBER
    scores = output - blank_penalty * is_blank
    loss = functional.ctc_loss(
        scores.transpose(0, 1), joined.to(output.device), lengths, counts, reduction="sum"
    )
    # torch takes the scores to be normalised, and so adds their exponentials to the gradient.
    surplus = (scores.exp().sum(2) * frame_mask(lengths, scores.shape[1])).sum()
    return loss - (surplus - surplus.detach())
