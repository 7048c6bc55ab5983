"""Whole utterances through the encoder and its head.

The utterances of a minibatch are played a little faster or slower, until all are of one length.
So there is no padding, and each epoch hears them at other speeds, within a tenth of their own.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr
import torch
from torch import Tensor, nn

from chainlab.audio.reading import FULL_SCALE
from chainlab.audio.waveforms import read_utterance
from chainlab.config.training import SpecAugmentConfig
from chainlab.encoders.trainable import TrainableEncoder
from chainlab.features.encoder import HOP, SAMPLE_RATE, WINDOW
from chainlab.kaldi.data_dir import Utterance
from chainlab.models.spec_augment import mask_bands
from chainlab.training.task import Outcome, Task
from chainlab.tuning.heads import Head

MAX_SECONDS = 26
"""Slowed down, it must fit into Whisper's 30."""
_MAX_SPEED_CHANGE, _MAX_LENGTH_RATIO = 0.1, 1.12
MINIBATCH_SECONDS = 40
_FRAME_STEP = 4  # each new shape costs oneDNN a compilation
_CONSTRAIN_EVERY = 4
_CHANNEL_MASKS = SpecAugmentConfig(band_masks=20, max_bands=24)


class Clip(NamedTuple):
    utterance: Utterance
    seconds: float


class Selection(NamedTuple):
    utterances: list[Utterance]
    frames: int


class TuningTask(Task[Selection, tuple[Tensor, Any]]):
    metric_names = ("objf",)

    def __init__(
        self,
        encoder: TrainableEncoder,
        head: Head,
        sets: tuple[Sequence[Clip], Sequence[Clip]],
        sample_rate: int,
        device: torch.device,
    ) -> None:
        """The second of `sets` is for validation. The audio is heard at `sample_rate`."""
        self._encoder, self._head, self._rate, self._device = encoder, head, sample_rate, device
        self._training, self._validation = sets
        self.model = nn.ModuleDict({"encoder": encoder, "head": head.network}).to(device)
        self.description = {"name": "tuning"}
        listing = repr([(clip.utterance.id, clip.seconds) for clip in self._training])
        self.data_fingerprint = hashlib.sha256(listing.encode()).hexdigest()

    def training_plan(self, epoch: int) -> Sequence[Selection]:
        generator = np.random.default_rng(epoch)
        changes = generator.uniform(-_MAX_SPEED_CHANGE, _MAX_SPEED_CHANGE, len(self._training))
        plan = _minibatches(self._training, changes)
        return [plan[number] for number in generator.permutation(len(plan))]

    def validation_plan(self) -> Sequence[Selection]:
        return _minibatches(self._validation, np.zeros(len(self._validation)))

    def load(self, selection: Selection, epoch: int | None) -> tuple[Tensor, Any]:
        samples = np.zeros((len(selection.utterances), WINDOW + (selection.frames - 1) * HOP), "f4")
        labels = []
        for row, utterance in zip(samples, selection.utterances, strict=True):
            recorded = read_utterance(utterance, self._rate).astype(np.float32) / FULL_SCALE
            heard, own = self._head.example(utterance, recorded, self._rate, epoch)
            labels.append(own)
            played = soxr.resample(heard, len(heard), len(row))[: len(row)]
            row[: len(played)] = played
        return torch.from_numpy(samples), self._head.targets(labels, selection.frames)

    def evaluate(self, batch: tuple[Tensor, Any]) -> Outcome:
        frames = self._encoder(batch[0].to(self._device, non_blocking=True))
        if self.model.training:
            frames = mask_bands(frames, _CHANNEL_MASKS, SAMPLE_RATE / HOP)
        return self._head.evaluate(frames, batch[1])

    def after_update(self, step: int) -> None:
        if step % _CONSTRAIN_EVERY == 0 and (
            constrain := getattr(self._head.network, "constrain", None)
        ):
            constrain()

    def publish(self, directory: Path) -> None:
        """Only the latest epoch's checkpoint stays, as each is three times the encoder's size."""
        for path in sorted(directory.glob("epoch-*[0-9].pt"), key=lambda x: int(x.stem[6:]))[:-1]:
            path.unlink()


def _minibatches(clips: Sequence[Clip], changes: Any) -> list[Selection]:
    seconds = np.array([clip.seconds for clip in clips]) * (1 + changes)
    groups: list[list[int]] = []
    for number in seconds.argsort(kind="stable").tolist():
        own = seconds[number]
        if not groups or (
            (len(groups[-1]) + 1) * own > MINIBATCH_SECONDS
            or own > _MAX_LENGTH_RATIO * seconds[groups[-1][0]]
        ):
            groups.append([])
        groups[-1].append(number)
    steps = (seconds[group].mean() * SAMPLE_RATE / HOP / _FRAME_STEP for group in groups)
    return [
        Selection([clips[number].utterance for number in group], _FRAME_STEP * max(1, round(count)))
        for group, count in zip(groups, steps, strict=True)
    ]
