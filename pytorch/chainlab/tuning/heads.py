"""The trained network on top of the encoder, with its loss on whole utterances."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.audio.distortion import Signal
from chainlab.config.schema import Config
from chainlab.features.encoder import HOP, SAMPLE_RATE
from chainlab.kaldi.data_dir import Utterance
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.loss import ChainLoss
from chainlab.lfmmi.numerators import numerator_of
from chainlab.lfmmi.supervision import Supervision
from chainlab.models.calling import run_network
from chainlab.models.registry import contexts
from chainlab.search.phone_graph import Hmms
from chainlab.tasks.chain.acoustic_model import AcousticModel
from chainlab.tasks.ctc.description import CtcDescription
from chainlab.tasks.ctc.loss import Labels, ctc_loss
from chainlab.training.task import Outcome
from chainlab.tuning.phones import aligned_phones
from chainlab.tuning.shuffling import shuffled

_DROPOUT = 0.15


class Head(ABC):
    network: nn.Module

    @abstractmethod
    def can_learn(self, utterance: Utterance) -> bool: ...

    @abstractmethod
    def example(
        self, utterance: Utterance, samples: Signal, rate: int, epoch: int | None
    ) -> tuple[Signal, list[int]]:
        """What to hear in this epoch, or in validation, and its phones or units."""

    @abstractmethod
    def targets(self, labels: Sequence[list[int]], frames: int) -> Any:
        """For examples that each have so many of the encoder's frames."""

    @abstractmethod
    def evaluate(self, frames: Tensor, targets: Any) -> Outcome: ...


class ChainHead(Head):
    """LF-MMI, with the phones that the network finds in the stored frames of `data`."""

    def __init__(self, checkpoint: Path, lang: Path, data: Path, config: Config) -> None:
        stored, chain = (
            AcousticModel(checkpoint, torch.device("cpu"), trust_code=True),
            checkpoint.parent,
        )
        self.network, self._subsampling = stored.network, stored.subsampling
        if set_dropout := getattr(self.network, "set_dropout", None):
            set_dropout(_DROPOUT)
        graph = DenominatorGraph.read(chain / "den.fst", stored.spec.num_pdfs)
        self._criterion = ChainLoss(graph, **config.loss.model_dump(exclude={"extra"}))
        self._hmms = Hmms(
            chain / "0.trans_mdl", chain / "tree", lang / "phones/optional_silence.int"
        )
        self._phones = dict(aligned_phones(stored, self._hmms, lang, data))

    def can_learn(self, utterance: Utterance) -> bool:
        return utterance.id in self._phones

    def example(
        self, utterance: Utterance, samples: Signal, rate: int, epoch: int | None
    ) -> tuple[Signal, list[int]]:
        aligned = self._phones[utterance.id]
        if epoch is None:
            return samples, aligned.phones
        generator = np.random.default_rng([epoch, zlib.crc32(utterance.id.encode())])
        frame_samples = self._subsampling * HOP * rate / SAMPLE_RATE
        return shuffled(samples, aligned, frame_samples, self._hmms.pause, generator)

    def targets(self, labels: Sequence[list[int]], frames: int) -> Supervision:
        numerators = [numerator_of(phones, self._hmms) for phones in labels]
        ones = np.ones((len(numerators), -(-frames // self._subsampling)))
        return Supervision.pack(numerators, self._criterion.graph.num_pdfs, ones[:, 0], ones)

    def evaluate(self, frames: Tensor, targets: Supervision) -> Outcome:
        left, right = contexts(self.network)
        right += -frames.shape[1] % self._subsampling
        padded = functional.pad(frames.mT, (left, right), "replicate").mT
        output, xent_output = run_network(self.network, padded, None)
        result = self._criterion(output, targets, xent_output)
        failed = (result.skipped == len(output)) & (result.weight > 0)
        return Outcome(
            {"model": result.loss}, result.weight, {"objf": result.objf}, result.skipped, failed
        )


class CtcHead(Head):
    def __init__(self, checkpoint: Path) -> None:
        description, network = CtcDescription.load(checkpoint)
        self.network, self._subsampling = network, network.encoder.subsampling
        self._split = description.tokeniser.split
        self._numbers = {unit: number for number, unit in enumerate(description.units)}

    def can_learn(self, utterance: Utterance) -> bool:
        return self._numbers.keys() >= set(self._split(utterance.words))

    def example(
        self, utterance: Utterance, samples: Signal, rate: int, epoch: int | None
    ) -> tuple[Signal, list[int]]:
        """As it is, since CTC does not say where a word starts."""
        return samples, [self._numbers[unit] for unit in self._split(utterance.words)]

    def targets(self, labels: Sequence[list[int]], frames: int) -> Labels:
        outputs = -(-frames // self._subsampling)
        fitting = [
            x if len(x) + sum(map(int.__eq__, x, x[1:])) <= outputs else None for x in labels
        ]
        return Labels.of(fitting, torch.full([len(labels)], outputs))

    def evaluate(self, frames: Tensor, targets: Labels) -> Outcome:
        lengths = torch.full([len(frames)], frames.shape[1], device=frames.device)
        loss = ctc_loss(self.network(frames, lengths)[0], targets, blank_penalty=0)
        weight = loss.new_full((), int(targets.frames.sum()))
        skipped = loss.new_full((), len(frames) - len(targets.sequences))
        return Outcome({"model": loss}, weight, {"objf": -loss}, skipped, ~loss.isfinite())
