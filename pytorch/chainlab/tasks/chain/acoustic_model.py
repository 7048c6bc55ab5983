"""A chain checkpoint, run on torch over whole utterances in batches of chunks."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from chainlab.acoustics.network import CHUNK_OUTPUT_FRAMES
from chainlab.acoustics.own_network import check_is_trusted
from chainlab.errors import ChainlabError, InputError
from chainlab.models.calling import run_network
from chainlab.models.registry import NetworkSpec, contexts
from chainlab.tasks.chain.egs_dir import check_cmvn_options
from chainlab.training.checkpoint import load_checkpoint
from chainlab.training.directory import checkpoint_at

_CHUNKS_PER_BATCH = 32

Matrix = NDArray[np.floating]


@dataclass(frozen=True)
class Features:
    key: str
    frames: Matrix
    ivectors: Matrix | None = None
    """Rows evenly spaced over the utterance, as Kaldi's online i-vectors are; one row will do."""


@dataclass
class _Pending:
    key: str
    output_frames: int
    pieces: list[Matrix] = field(default_factory=list)


class AcousticModel:
    def __init__(self, path: Path, device: torch.device, trust_code: bool = False) -> None:
        path = checkpoint_at(path)
        checkpoint = load_checkpoint(path)
        task = checkpoint["task"]
        if task["name"] != "chain":
            raise InputError(path, f"holds a {task['name']} model; name a chain model")
        if heads := task.get("heads"):
            folders = " or ".join(str(path.parent / name) for name in heads)
            raise InputError(path, f"has several heads; name {folders}")
        self.spec = with_source_found(NetworkSpec(**task["network"]), path.parent)
        check_is_trusted(path, self.spec.name, trust_code)
        self.subsampling: int = task["subsampling"]
        self.cmvn_options: list[str] | None = task["cmvn_options"]
        check_cmvn_options(self.cmvn_options or [], path)
        self._device = device
        self.network = self.spec.build(home=path.parent)
        self.network.load_state_dict(checkpoint["state_dict"])
        self.network.to(device).eval()

    def compute(self, utterances: Iterable[Features]) -> Iterator[tuple[str, Matrix]]:
        """Each utterance's output, in order: a row for every `subsampling` frames, rounded up."""
        waiting: deque[_Pending] = deque()

        def all_chunks() -> Iterator[tuple[_Pending, Matrix, Matrix | None]]:
            for utterance in utterances:
                self._check(utterance)
                pending = _Pending(utterance.key, -(-len(utterance.frames) // self.subsampling))
                waiting.append(pending)
                for frames, ivector in self._chunks(utterance):
                    yield pending, frames, ivector

        chunks = all_chunks()
        while True:
            if batch := list(islice(chunks, _CHUNKS_PER_BATCH)):
                owners, frames, ivectors = zip(*batch, strict=True)
                for owner, output in zip(owners, self._run(frames, ivectors), strict=True):
                    owner.pieces.append(output)
            while waiting and sum(map(len, waiting[0].pieces)) >= waiting[0].output_frames:
                done = waiting.popleft()
                pieces = done.pieces or [np.zeros((0, 0), np.float32)]
                yield done.key, np.concatenate(pieces)[: done.output_frames]
            if not batch:
                return

    def _chunks(self, utterance: Features) -> Iterator[tuple[Matrix, Matrix | None]]:
        """Context beyond the edges repeats the first and last frame, as in the egs."""
        left, right = contexts(self.network)
        length, width = len(utterance.frames), CHUNK_OUTPUT_FRAMES * self.subsampling
        for start in range(0, length, width):
            times = np.arange(start - left, start + width + right).clip(0, length - 1)
            ivector = None
            if self.spec.ivector_dim and utterance.ivectors is not None:
                middle = (start + min(start + width, length)) // 2
                ivector = utterance.ivectors[middle * len(utterance.ivectors) // length]
            yield utterance.frames[times], ivector

    @torch.inference_mode()
    def _run(self, frames: Iterable[Matrix], ivectors: Iterable[Matrix | None]) -> Matrix:
        def stacked(rows: Iterable[Matrix | None]) -> torch.Tensor:
            return torch.from_numpy(np.array(rows, np.float32)).to(self._device)

        speakers = stacked(ivectors) if self.spec.ivector_dim else None
        return run_network(self.network, stacked(frames), speakers)[0].float().cpu().numpy()

    def _check(self, utterance: Features) -> None:
        if len(utterance.frames) and utterance.frames.shape[1] != self.spec.feat_dim:
            raise ChainlabError(
                f"{utterance.key} has features of dimension {utterance.frames.shape[1]}, but the "
                f"model takes {self.spec.feat_dim}; use features made as the egs' were (*_hires)"
            )
        given = 0 if utterance.ivectors is None else utterance.ivectors.shape[1]
        if given != self.spec.ivector_dim:
            raise ChainlabError(
                f"{utterance.key} has i-vectors of dimension {given}, but the model takes "
                f"{self.spec.ivector_dim}; check --ivectors"
            )


def with_source_found(spec: NetworkSpec, directory: Path) -> NetworkSpec:
    """If the user's source file has moved, stage 6 has left a link to it in `directory`."""
    link = directory / ".network.py"
    if spec.source_file and not (directory / spec.source_file).exists() and link.exists():
        return replace(spec, name=f"{link.resolve()}:{spec.name.rpartition(':')[2]}")
    return spec
