"""Runs Whisper's encoder on many utterances at once, as a GPU needs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.features.encoder import SAMPLE_RATE, Encoder
from chainlab.features.front_end import Frames
from chainlab.kernels.prefetch import prefetch
from chainlab.networks.session import Run

# With padding. Whisper small's attention then takes about a gigabyte.
_BATCH_SECONDS = 240
_SORTED_SECONDS = 4 * _BATCH_SECONDS


def in_batches(encoder: Encoder, network: Run, utterances: Iterable[Signal]) -> Iterator[Frames]:
    """What `encoder.compute` gives. `network` is its own, built for padding."""
    groups = _groups(utterances, _SORTED_SECONDS * encoder.sample_rate)
    # In a thread, so that the next group is read meanwhile.
    for frames in prefetch(partial(_frames_of_group, encoder, network), groups):
        yield from frames


def run_padded(network: Run, signals: Sequence[Signal]) -> Frames:
    """[signals, frames, dim], of which those past a signal's end mean nothing."""
    from chainlab.networks.whisper_encoder import heard_spectra  # which loads onnx

    lengths = list(map(len, signals))
    samples = np.stack([np.pad(each, (0, max(lengths) - len(each))) for each in signals])
    return network(samples=samples, heard=heard_spectra(lengths))["frames"]


def _groups(utterances: Iterable[Signal], samples: int) -> Iterator[list[Signal]]:
    group, total = [], 0
    for utterance in utterances:
        group.append(utterance)
        if (total := total + len(utterance)) >= samples:
            yield group
            group, total = [], 0
    yield group


def _frames_of_group(encoder: Encoder, network: Run, group: Sequence[Signal]) -> list[Frames]:
    by_utterance = [list(encoder.pieces(samples)) for samples in group]
    pieces = [piece for own in by_utterance for piece in own]
    waiting = sorted(range(len(pieces)), key=lambda number: -len(pieces[number][0]))
    frames: dict[int, Frames] = {}
    while waiting:
        size = _BATCH_SECONDS * SAMPLE_RATE // len(pieces[waiting[0]][0])
        batch, waiting = waiting[:size], waiting[size:]
        outputs = zip(batch, run_padded(network, [pieces[n][0] for n in batch]), strict=True)
        frames |= {number: output[pieces[number][1]] for number, output in outputs}
    in_order = (frames[number] for number in range(len(pieces)))
    return [encoder.joined(next(in_order) for _ in own) for own in by_utterance]
