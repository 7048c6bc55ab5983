"""Random access to the egs in a list of archives, with only their index in memory."""

import hashlib
import os
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chainlab.data.egs.batch import Batch, collate, fit_window
from chainlab.data.egs.index import EgsIndex, open_index
from chainlab.data.egs.plan import plan_minibatches
from chainlab.errors import ChainlabError, InputError
from chainlab.kaldi.archive import open_input
from chainlab.kaldi.binary import BinaryReader
from chainlab.kaldi.egs import Chunk, read_example


class EgsSet:
    """Egs numbered in stored order. Each sequence of a merged example counts as one eg."""

    def __init__(self, archives: Sequence[Path], index: EgsIndex) -> None:
        self._archives = list(archives)
        self._entries = index.entries
        first = index.shapes[0]
        self.feat_dim = first.feat_dim
        self.ivector_dim = first.ivector_dim
        self.num_pdfs = first.num_pdfs
        self.subsampling = first.subsampling
        self.left_context = min(shape.left_context for shape in index.shapes)
        self.right_context = min(shape.right_context for shape in index.shapes)
        self._frames_by_shape = np.array([shape.frames for shape in index.shapes])
        self.num_frames = int(np.bincount(index.entries["shape"]) @ self._frames_by_shape)

    @classmethod
    def open(cls, archives: Sequence[Path], index_path: Path | None = None) -> Self:
        """Index `archives`, or reuse the index that an earlier call left at `index_path`."""
        if not archives:
            raise ChainlabError("no archives of egs were given")
        index = open_index(archives, index_path)
        if not index.shapes:
            raise InputError(archives[0], "holds no egs; see the log of the step that wrote it")
        return cls(archives, index)

    def __len__(self) -> int:
        return len(self._entries)

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the egs' content and order, wherever the archives are."""
        return hashlib.sha256(self._entries.data).hexdigest()

    def plan(
        self, minibatch_size: int, seed: Sequence[int] | None, long_frames: int | None = None
    ) -> Sequence[NDArray[np.intp]]:
        """The minibatches of one pass, as eg numbers; in stored order if `seed` is None.

        An eg of more than `long_frames` counts as more than one, in proportion.
        """
        widths, bucket_of_shape = np.unique(self._frames_by_shape, return_inverse=True)
        buckets = bucket_of_shape.astype(np.uint16)[self._entries["shape"]]
        shares = np.minimum(1, (long_frames or np.inf) / widths)
        sizes = np.ceil(minibatch_size * shares).astype(int).tolist()
        return plan_minibatches(buckets, sizes, seed)

    def load(
        self, numbers: NDArray[np.integer], left_context: int, right_context: int, frame_shift: int
    ) -> Batch:
        """Read one minibatch of a plan, or a part of one. Any thread may call this."""
        examples: dict[tuple[int, int], list[Chunk]] = {}
        chunks = []
        for offset, archive, size, checksum, position, _ in self._entries[numbers].tolist():
            if (archive, offset) not in examples:
                path = self._archives[archive]
                example = examples[archive, offset] = _read_checked(path, offset, size, checksum)
                window = fit_window(
                    example[0].shape, left_context, right_context, frame_shift, str(path)
                )
            chunks.append(examples[archive, offset][position])
        if len({chunk.shape.frames for chunk in chunks}) != 1:
            raise ValueError("a minibatch needs at least one eg, and all must have the same width")
        return collate(chunks, window)


def _read_checked(archive: Path, offset: int, size: int, checksum: int) -> list[Chunk]:
    # Opened each time, since a large corpus has more archives than a process may hold open.
    with open_input(archive, buffering=0) as stream:
        content = os.pread(stream.fileno(), size, offset)
    if zlib.crc32(content) != checksum:
        problem = "this eg has changed since it was indexed; restore it, or delete the egs' index"
        raise InputError(archive, problem, offset=offset)
    return read_example(BinaryReader(content, str(archive), offset))
