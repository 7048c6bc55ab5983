"""Puts an utterance's runs of words in a new order.

An encoder that attends to the whole utterance can learn an hour's sentences by heart. If they
differ in each epoch, it has to learn their sounds.
"""

from itertools import pairwise

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.search.phone_graph import NO_PHONE
from chainlab.tuning.phones import AlignedPhones

_SHARE_OF_JOINTS_CUT = 0.2


def shuffled(
    samples: Signal,
    aligned: AlignedPhones,
    frame_samples: float,
    pause: int,
    generator: np.random.Generator,
) -> tuple[Signal, list[int]]:
    """The samples and their phones. Two pauses that meet become one."""
    cuts = [
        (place, round(frame * frame_samples))
        for place, frame in aligned.joints
        if generator.random() < _SHARE_OF_JOINTS_CUT
    ]
    runs = [*pairwise([(0, 0), *cuts, (len(aligned.phones), len(samples))])]
    generator.shuffle(runs)
    phones = [phone for (first, _), (stop, _) in runs for phone in aligned.phones[first:stop]]
    return (
        np.concatenate([samples[start:end] for (_, start), (_, end) in runs]),
        [phone for before, phone in pairwise([NO_PHONE, *phones]) if not before == phone == pause],
    )
