"""Runs a frozen encoder on torch, on many utterances at once, as a GPU needs."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch

from chainlab.audio.distortion import Signal
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.encoders.trainable import TrainableEncoder
from chainlab.encoders.whisper import Whisper
from chainlab.features.encoder import SAMPLE_RATE
from chainlab.features.front_end import Frames
from chainlab.kernels.prefetch import prefetch

# With padding. Whisper small's attention then takes about a gigabyte.
_BATCH_SECONDS = 240
_SORTED_SECONDS = 4 * _BATCH_SECONDS


class BatchedEncoder:
    """wav2vec 2.0 cannot ignore padding, and so takes one utterance at a time."""

    def __init__(self, stored: PretrainedEncoder, device: torch.device) -> None:
        self._stored, self._device = stored, device
        self._network = TrainableEncoder(stored, device).network.to(device).eval()
        self._pads = isinstance(self._network, Whisper)

    def compute(self, utterances: Iterable[Signal]) -> Iterator[Frames]:
        """What the stored encoder's own `compute` gives in float32."""
        groups = _groups(utterances, _SORTED_SECONDS * self._stored.sample_rate)
        # In a thread, so that the next group is read meanwhile.
        for frames in prefetch(self._frames_of_group, groups):
            yield from frames

    def _frames_of_group(self, group: Sequence[Signal]) -> list[Frames]:
        by_utterance = [list(self._stored.pieces(samples)) for samples in group]
        pieces = [piece for own in by_utterance for piece in own]
        waiting = sorted(range(len(pieces)), key=lambda number: -len(pieces[number][0]))
        frames: dict[int, Frames] = {}
        while waiting:
            longest = len(pieces[waiting[0]][0])
            size = _BATCH_SECONDS * SAMPLE_RATE // longest if self._pads else 1
            batch, waiting = waiting[:size], waiting[size:]
            outputs = zip(batch, self._run([pieces[n][0] for n in batch]), strict=True)
            frames |= {number: output[pieces[number][1]] for number, output in outputs}
        in_order = (frames[number] for number in range(len(pieces)))
        return [self._stored.joined(next(in_order) for _ in own) for own in by_utterance]

    @torch.inference_mode()
    def _run(self, signals: Sequence[Signal]) -> Frames:
        """[signals, frames, dim], of which those past a signal's end mean nothing."""
        lengths = np.array([len(each) for each in signals])
        samples = np.stack([np.pad(each, (0, max(lengths) - len(each))) for each in signals])
        inputs = (samples, lengths) if self._pads else (samples,)
        frames: Frames = (
            self._network(*(torch.from_numpy(x).to(self._device) for x in inputs)).cpu().numpy()
        )
        return frames


def _groups(utterances: Iterable[Signal], samples: int) -> Iterator[list[Signal]]:
    group, total = [], 0
    for utterance in utterances:
        group.append(utterance)
        if (total := total + len(utterance)) >= samples:
            yield group
            group, total = [], 0
    yield group
