"""The chain task: egs in, LF-MMI loss out."""

import hashlib
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chainlab.config.schema import Config
from chainlab.data.egs import Batch
from chainlab.errors import ChainlabError, InputError
from chainlab.kaldi.archive import read_matrix
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.models.calling import run_network
from chainlab.models.layers import FixedAffine
from chainlab.models.registry import contexts
from chainlab.tasks.chain.egs_dir import EgsDir
from chainlab.tasks.chain.network import initial_network, network_spec
from chainlab.tasks.chain.objective import ChainObjective
from chainlab.tasks.front_ends import network_front_end
from chainlab.training.distributed.group import Group

_EGS_TO_CHECK = 200

log = logging.getLogger(__name__)

EgNumbers = NDArray[np.intp]


class ChainTask(ChainObjective[EgNumbers]):
    def __init__(
        self, egs_dir: Path, den_fst: Path, directory: Path, config: Config, group: Group
    ) -> None:
        self._egs = EgsDir.open(egs_dir, directory)
        egs = self._egs.training
        super().__init__(self._read_graph(den_fst), network_front_end(config), config, group)
        sizes = (egs.feat_dim, egs.ivector_dim, egs.num_pdfs)
        self._spec = network_spec(config, self._front_end, *sizes)
        self.model = initial_network(self._spec, self._front_end)
        if isinstance(lda := getattr(self.model, "normalise", None), FixedAffine):
            lda.matrix.copy_(self._read_lda(lda.matrix.shape))
        self.model.to(group.device)
        self._check_network_fits_egs()
        self.data_fingerprint = egs.fingerprint
        self.description = {
            "name": "chain",
            "network": asdict(self._spec),
            "subsampling": egs.subsampling,
            "cmvn_options": self._egs.cmvn_options,
            "tree": _digest(den_fst.with_name("tree")) or _digest(egs_dir / "tree"),
        }
        log.info(
            "%s parameters, context -%d to +%d; %s egs with %s output frames; %d pdfs",
            f"{sum(parameter.numel() for parameter in self.model.parameters()):,}",
            *(*contexts(self.model), f"{len(egs):,}", f"{egs.num_frames:,}", egs.num_pdfs),
        )

    def training_plan(self, epoch: int) -> Sequence[EgNumbers]:
        train = self._config.train
        return self._egs.training.plan(
            train.minibatch_size, (train.seed, epoch), train.long_eg_frames
        )

    def validation_plan(self) -> Sequence[EgNumbers]:
        train = self._config.train
        return self._egs.validation.plan(train.minibatch_size, None, train.long_eg_frames)

    def load(self, selection: EgNumbers, epoch: int | None) -> Batch:
        egs = self._egs.validation if epoch is None else self._egs.training
        # `load` takes the shift modulo the subsampling factor: 0, 1, -1, 0 and so on.
        batch = egs.load(selection, *contexts(self.model), frame_shift=epoch or 0)
        if self._device.type != "cuda":
            return batch
        # This is the loader's thread, whose device would otherwise be GPU 0 on every rank.
        with torch.cuda.device(self._device):
            return batch.pin_memory()

    def idle_losses(self) -> dict[str, Tensor]:
        outputs = self._run_on_zeros(sequences=0, frames=1)
        return {"model": torch.stack([each.sum() for each in outputs if each is not None]).sum()}

    def output_weights(self) -> Collection[str]:
        """Those that grow with the number of pdfs, which holds for a user's network too."""
        with torch.random.fork_rng(devices=[]):
            doubled = replace(self._spec, num_pdfs=2 * self._spec.num_pdfs).build().state_dict()
        own = self.model.state_dict().items()
        return [name for name, t in own if name not in doubled or doubled[name].shape != t.shape]

    def other_outputs(self, description: Mapping[str, Any], path: Path) -> str | None:
        if description.get("network", {}).get("num_pdfs") != self._spec.num_pdfs:
            return "another tree"
        # A checkpoint that does not name its tree usually lies beside it.
        theirs = description.get("tree") or _digest(path.with_name("tree"))
        trees = {theirs, self.description["tree"]}
        if None in trees:
            log.warning(
                "warning: train.init_from: the output layers of %s are kept, though its tree may "
                "be another; to compare them, put the file `tree` beside it and beside den.fst",
                path,
            )
        return "another tree" if len(trees - {None}) > 1 else None

    def _read_graph(self, den_fst: Path) -> DenominatorGraph:
        """Numerators are composed with the denominator, so they can use no pdf that it lacks."""
        egs = self._egs.training
        graph = DenominatorGraph.read(den_fst, egs.num_pdfs)
        sample = np.unique(np.linspace(0, len(egs) - 1, _EGS_TO_CHECK).astype(np.intp))
        batches = (egs.load(number, 0, 0, frame_shift=0) for number in sample[:, None])
        used = np.concatenate([batch.supervision.numerator(0).labels for batch in batches])
        if len(lacking := np.setdiff1d(used, graph.fst.labels)):
            raise InputError(
                den_fst,
                f"has {graph.max_pdf_id + 1} pdfs, but the egs have {egs.num_pdfs}, and use "
                f"{len(lacking)} that it lacks; both must come from the same tree",
            )
        return graph

    def _read_lda(self, shape: torch.Size) -> Tensor:
        path = self._config.model.lda_matrix or self._egs.find("lda.mat")
        if path is None:
            raise ChainlabError(
                f"model.input is lda, but there is no lda.mat in or above {self._egs.path}; "
                "set model.lda_matrix, or model.input=batch_norm"
            )
        matrix = torch.from_numpy(read_matrix(path).copy())
        if matrix.shape != shape:
            raise InputError(
                path,
                f"is {matrix.shape[0]} × {matrix.shape[1]}, but three spliced frames and the "
                f"i-vector need {shape[0]} × {shape[1]}; estimate it on these egs",
            )
        return matrix

    def _check_network_fits_egs(self) -> None:
        """Refuse now what would otherwise fail in the first step, or at a later frame shift."""
        egs, frames = self._egs.training, 6
        first = np.zeros(1, np.intp)
        for shift in range(egs.subsampling):
            egs.load(first, *contexts(self.model), frame_shift=shift)
        self.model.eval()
        with torch.no_grad():
            output, _ = self._run_on_zeros(2, frames)
        if output.shape != (2, frames, egs.num_pdfs):
            raise ChainlabError(
                f"for 2 sequences of {frames * egs.subsampling} frames and their context, the "
                f"network gave {list(output.shape)}, but these egs need [2, {frames}, "
                f"{egs.num_pdfs}]. It must subsample by {egs.subsampling} in all "
                "(model.subsampling_factors), and use up exactly its left and right context."
            )

    def _run_on_zeros(self, sequences: int, frames: int) -> tuple[Tensor, Tensor | None]:
        length = sum(contexts(self.model)) + frames * self._egs.training.subsampling
        features = torch.zeros(sequences, length, self._spec.feat_dim, device=self._device)
        ivectors = features.new_zeros(sequences, self._spec.ivector_dim)
        return run_network(self.model, features, ivectors if self._spec.ivector_dim else None)


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
