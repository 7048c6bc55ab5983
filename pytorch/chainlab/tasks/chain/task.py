"""The chain task: egs in, LF-MMI loss out."""

import hashlib
import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chainlab.config.schema import Config
from chainlab.data.egs.batch import Batch
from chainlab.errors import ChainlabError, InputError
from chainlab.kaldi.archive import read_matrix
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.models.calling import run_network
from chainlab.models.layers import FixedAffine
from chainlab.models.registry import contexts
from chainlab.tasks.chain.egs_dir import EgsDir
from chainlab.tasks.chain.heads import Heads
from chainlab.tasks.chain.network import check_can_start, initial_network, network_spec
from chainlab.tasks.chain.objective import ChainObjective
from chainlab.tasks.front_ends import network_front_end
from chainlab.training.averaging import AVERAGED
from chainlab.training.checkpoint import load_checkpoint, save_checkpoint
from chainlab.training.directory import BEST, FINAL
from chainlab.training.distributed.group import Group
from chainlab.training.writing import write_whole

_EGS_TO_CHECK = 200
_BESIDE_DEN_FST = ("0.trans_mdl", "tree")
_FOLDER_NAME = re.compile(r"\w[\w-]*")

log = logging.getLogger(__name__)

EgNumbers = NDArray[np.intp]
T = TypeVar("T")


class ChainTask(ChainObjective[EgNumbers]):
    def __init__(
        self, egs_dir: Path, den_fsts: Sequence[str], directory: Path, config: Config, group: Group
    ) -> None:
        """Each of `den_fsts` is `OUTPUT=FILE`, or just the file if the egs have one output."""
        check_can_start(config, directory)
        self._egs = EgsDir.open(egs_dir, directory, group)
        egs = self._egs.training
        self._den_fsts = _by_output(den_fsts, list(egs.num_pdfs), egs_dir)
        graphs = {name: self._read_graph(name, path) for name, path in self._den_fsts.items()}
        super().__init__(graphs, network_front_end(config), config, group)
        self._specs = {
            name: network_spec(config, self._front_end, egs.feat_dim, egs.ivector_dim, pdfs)
            for name, pdfs in egs.num_pdfs.items()
        }
        self.networks = {name: self._new_network(name) for name in self._specs}
        self.data_fingerprint = egs.fingerprint
        first = next(iter(self.networks))
        self.model, self.description = self.networks[first], self._describe(first)
        if len(self.networks) > 1:
            if config.train.sync_batch_norm or config.train.init_from:
                problem = "train.sync_batch_norm and train.init_from are for egs with one output"
                raise InputError(egs_dir, f"has several outputs, and {problem}")
            self.model = Heads(self.networks.values(), self.output_weights())
            self.description |= {"heads": list(self.networks)}
        log.info(
            "%s parameters, context -%d to +%d; %s egs with %s output frames; %s pdfs",
            f"{sum(parameter.numel() for parameter in self.model.parameters()):,}",
            *(*contexts(self.networks[first]), f"{len(egs):,}", f"{egs.num_frames:,}"),
            " and ".join(map(str, egs.num_pdfs.values())),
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
        return egs.load(selection, *contexts(_first(self.networks)), frame_shift=epoch or 0)

    def idle_losses(self) -> dict[str, Tensor]:
        outputs = self._run_on_zeros(self.model, sequences=0, frames=1)
        return {"model": torch.stack([each.sum() for each in outputs if each is not None]).sum()}

    def output_weights(self) -> Collection[str]:
        """Those that grow with the number of pdfs, which holds for a user's network too."""
        spec, own = _first(self._specs), _first(self.networks).state_dict().items()
        with torch.random.fork_rng(devices=[]):
            doubled = replace(spec, num_pdfs=2 * spec.num_pdfs).build().state_dict()
        return [name for name, t in own if name not in doubled or doubled[name].shape != t.shape]

    def publish(self, directory: Path) -> None:
        """Give each head a directory as a training of its own would, with what decoding needs."""
        for number, (name, den_fst) in enumerate(self._den_fsts.items()):
            folder = directory / name if self._heads else directory
            folder.mkdir(exist_ok=True)
            for source in map(den_fst.with_name, _BESIDE_DEN_FST):
                if source.is_file() and not (folder / source.name).exists():
                    write_whole(folder / source.name, source.read_bytes())
            for source in (directory / each for each in (BEST, FINAL, AVERAGED)):
                if self._heads and source.exists():
                    whole, prefix = load_checkpoint(source), f"networks.{number}."
                    own = {
                        x: whole["state_dict"][prefix + x] for x in self.networks[name].state_dict()
                    }
                    head = {key: whole[key] for key in ("epoch", "learning_rate", "objf")}
                    head |= {"state_dict": own, "task": self._describe(name)}
                    save_checkpoint(folder / source.name, head)

    def other_outputs(self, description: Mapping[str, Any], path: Path) -> str | None:
        if description.get("network", {}).get("num_pdfs") != _first(self._specs).num_pdfs:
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

    def _new_network(self, output: str) -> nn.Module:
        network = initial_network(self._specs[output], self._front_end)
        if isinstance(lda := getattr(network, "normalise", None), FixedAffine):
            lda.matrix.copy_(self._read_lda(lda.matrix.shape))
        self._check_fits_egs(network.to(self._device), self._specs[output].num_pdfs)
        return network

    def _describe(self, output: str) -> dict[str, Any]:
        trees = (self._den_fsts[output].with_name("tree"), self._egs.path / "tree")
        return {
            "name": "chain",
            "network": asdict(self._specs[output]),
            "subsampling": self._egs.training.subsampling,
            "cmvn_options": self._egs.cmvn_options,
            "tree": _digest(trees[0]) or _digest(trees[1]),
        }

    def _read_graph(self, output: str, den_fst: Path) -> DenominatorGraph:
        """Numerators are composed with the denominator, so they can use no pdf that it lacks."""
        egs = self._egs.training
        graph, own = DenominatorGraph.read(den_fst, egs.num_pdfs[output]), egs.numbers_for(output)
        sample = own[np.unique(np.linspace(0, len(own) - 1, _EGS_TO_CHECK).astype(np.intp))]
        batches = (egs.load(number, 0, 0, frame_shift=0) for number in sample[:, None])
        used = np.concatenate([batch.supervision.numerator(0).labels for batch in batches])
        if len(lacking := np.setdiff1d(used, graph.fst.labels)):
            raise InputError(
                den_fst,
                f"has {graph.max_pdf_id + 1} pdfs, but the egs have {graph.num_pdfs}, and use "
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

    def _check_fits_egs(self, network: nn.Module, num_pdfs: int) -> None:
        """Refuse now what would otherwise fail in the first step, or at a later frame shift."""
        egs, frames = self._egs.training, 6
        first = np.zeros(1, np.intp)
        for shift in range(egs.subsampling):
            egs.load(first, *contexts(network), frame_shift=shift)
        with torch.no_grad():
            output, _ = self._run_on_zeros(network.eval(), 2, frames)
        if output.shape != (2, frames, num_pdfs):
            raise ChainlabError(
                f"for 2 sequences of {frames * egs.subsampling} frames and their context, the "
                f"network gave {list(output.shape)}, but these egs need [2, {frames}, "
                f"{num_pdfs}]. It must subsample by {egs.subsampling} in all "
                "(model.subsampling_factors), and use up exactly its left and right context."
            )

    def _run_on_zeros(
        self, network: nn.Module, sequences: int, frames: int
    ) -> tuple[Tensor, Tensor | None]:
        egs = self._egs.training
        length = sum(contexts(network)) + frames * egs.subsampling
        features = torch.zeros(sequences, length, egs.feat_dim, device=self._device)
        ivectors = features.new_zeros(sequences, egs.ivector_dim)
        return run_network(network, features, ivectors if egs.ivector_dim else None)


def _by_output(den_fsts: Sequence[str], outputs: Sequence[str], egs: Path) -> dict[str, Path]:
    given = dict(each.partition("=")[::2] for each in den_fsts)
    if len(den_fsts) == len(outputs) == 1 and outputs[0] not in given:
        return {outputs[0]: Path(den_fsts[0])}
    if len(outputs) > 1 and not all(map(_FOLDER_NAME.fullmatch, outputs)):
        problem = f"has the outputs {outputs}, and each is to name a folder"
        raise InputError(egs, f"{problem}; use only letters, digits, - and _")
    if sorted(given) != sorted(outputs) or len(given) != len(den_fsts):
        flags = " ".join(f"--den-fst {name}=FILE" for name in outputs)
        raise InputError(egs, f"has {len(outputs)} output(s); give {flags}")
    return {name: Path(given[name]) for name in outputs}


def _first(by_output: Mapping[str, T]) -> T:
    return next(iter(by_output.values()))


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
