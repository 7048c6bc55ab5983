"""Trains a bundle's network a little further by LF-MMI, on chunks of the joined speech."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from chainlab.adaptation.concatenation import ConcatenatedUtterances
from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.manifest import BUNDLED_NETWORK, Bundle
from chainlab.config.schema import Config
from chainlab.data.egs.batch import Batch
from chainlab.kaldi.fst import Acceptor
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.numerators import numerator_of
from chainlab.lfmmi.supervision import Supervision
from chainlab.models.registry import contexts
from chainlab.search.phone_graph import NO_PHONE, Hmms
from chainlab.tasks.chain.acoustic_model import AcousticModel
from chainlab.tasks.chain.objective import ChainObjective
from chainlab.training.checkpoint import load_checkpoint
from chainlab.training.distributed.group import Group

_CHUNK_SECONDS = 1.5

Starts = NDArray[np.intp]
"""The output frames at which a minibatch's chunks begin."""


class AdaptationTask(ChainObjective[Starts]):
    def __init__(
        self,
        bundle: Bundle,
        sets: tuple[ConcatenatedUtterances, ConcatenatedUtterances],
        den_fst: Path,
        config: Config,
        group: Group,
    ) -> None:
        """The second of `sets` is for validation."""
        stored = AcousticModel(bundle.file(BUNDLED_NETWORK), group.device)
        front_end, self._num_pdfs = read_front_end(bundle), stored.spec.num_pdfs
        graph = DenominatorGraph.read(den_fst, self._num_pdfs)
        super().__init__({Batch.output: graph}, front_end, config, group)
        self.networks = {Batch.output: stored.network}
        self.model, self._subsampling = stored.network, stored.subsampling
        self.description = load_checkpoint(bundle.file(BUNDLED_NETWORK), verify=False)["task"]
        self.data_fingerprint = f"{zlib.crc32(sets[0].phone_starts.tobytes()):08x}"
        self._training, self._validation = sets
        self._hmms = Hmms.of(bundle)
        width = round(_CHUNK_SECONDS * front_end.frames_per_second / stored.subsampling)
        self._width = min(width, *(joined.output_frames for joined in sets))

    def training_plan(self, epoch: int) -> Sequence[Starts]:
        generator = np.random.default_rng((self._config.train.seed, epoch))
        last = self._training.output_frames - self._width
        starts = np.arange(generator.integers(min(self._width, last + 1)), last + 1, self._width)
        return self._minibatches(generator.permutation(starts))

    def validation_plan(self) -> Sequence[Starts]:
        last = self._validation.output_frames - self._width
        return self._minibatches(np.arange(0, last + 1, self._width))

    def load(self, selection: Starts, epoch: int | None) -> Batch:
        joined = self._validation if epoch is None else self._training
        left, right = contexts(self.model)
        offsets = np.arange(-left, self._width * self._subsampling + right)
        rows = (selection[:, None] * self._subsampling + offsets).clip(0, len(joined.frames) - 1)
        owners = joined.utterance_starts.searchsorted(selection + self._width // 2, "right") - 1
        supervision = Supervision.pack(
            [self._numerator(joined, start) for start in selection],
            self._num_pdfs,
            weights=np.ones(len(selection)),
            deriv_weights=np.ones((len(selection), self._width)),
        )
        ivectors = torch.tensor(joined.ivectors[owners]).float() if joined.ivectors.size else None
        return Batch(torch.tensor(joined.frames[rows]).float(), ivectors, supervision, left, right)

    def _minibatches(self, starts: Starts) -> list[Starts]:
        return np.array_split(starts, -(-len(starts) // self._config.train.minibatch_size))

    def _numerator(self, joined: ConcatenatedUtterances, start: int) -> Acceptor:
        """The chunk's phones, at any times. The first may have begun before the chunk."""
        first, last = (
            joined.phone_starts.searchsorted([start, start + self._width - 1], "right") - 1
        )
        phones = joined.phones[first : last + 1].tolist()
        left = int(joined.phones[first - 1]) if first else NO_PHONE
        return numerator_of(phones, self._hmms, left, may_have_begun=True)
