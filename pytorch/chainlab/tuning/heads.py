"""The trained network on top of the encoder, with its loss on whole utterances."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from chainlab.config.schema import Config
from chainlab.files.text import read_entries
from chainlab.kaldi.tables import read_symbols, read_table
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.loss import ChainLoss
from chainlab.lfmmi.supervision import Supervision
from chainlab.models.calling import run_network
from chainlab.models.registry import contexts
from chainlab.search.phone_graph import Hmms
from chainlab.search.word_spans import PhoneIds
from chainlab.tasks.chain.acoustic_model import AcousticModel
from chainlab.tasks.ctc.description import CtcDescription
from chainlab.tasks.ctc.loss import Labels, ctc_loss
from chainlab.training.task import Outcome
from chainlab.tuning.numerators import utterance_numerator

Transcripts = Sequence[Sequence[str]]

_DROPOUT = 0.15


class Head(ABC):
    network: nn.Module

    @abstractmethod
    def targets(self, transcripts: Transcripts, frames: int) -> Any:
        """For utterances that each have so many of the encoder's frames."""

    @abstractmethod
    def evaluate(self, frames: Tensor, targets: Any) -> Outcome: ...


class ChainHead(Head):
    """LF-MMI. The network has learnt from alignments, and now finds the times itself."""

    def __init__(self, checkpoint: Path, lang: Path, config: Config) -> None:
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
        phones = read_symbols(lang / "phones.txt")
        self._lexicon: dict[str, list[PhoneIds]] = defaultdict(list)
        for _, line in read_entries(lang / "phones/align_lexicon.txt"):
            word, _, *way = line.split(" ")
            self._lexicon[word].append(tuple(map(phones.__getitem__, way)))
        self._unknown = self._lexicon[next(iter(read_table(lang / "oov.txt")))]

    def targets(self, transcripts: Transcripts, frames: int) -> Supervision:
        spoken = ([self._lexicon.get(word, self._unknown) for word in each] for each in transcripts)
        numerators = [utterance_numerator(each, self._hmms) for each in spoken]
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

    def targets(self, transcripts: Transcripts, frames: int) -> Labels:
        outputs = -(-frames // self._subsampling)
        labels: list[list[int] | None] = []
        for units in (list(self._split(words)) for words in transcripts):
            fits = len(units) + sum(map(str.__eq__, units, units[1:])) <= outputs
            is_usable = fits and self._numbers.keys() >= set(units)
            labels.append([self._numbers[unit] for unit in units] if is_usable else None)
        return Labels.of(labels, torch.full([len(labels)], outputs))

    def evaluate(self, frames: Tensor, targets: Labels) -> Outcome:
        lengths = torch.full([len(frames)], frames.shape[1], device=frames.device)
        loss = ctc_loss(self.network(frames, lengths)[0], targets, blank_penalty=0)
        weight = loss.new_full((), int(targets.frames.sum()))
        skipped = loss.new_full((), len(frames) - len(targets.sequences))
        return Outcome({"model": loss}, weight, {"objf": -loss}, skipped, ~loss.isfinite())
