"""Random access to the egs in a list of archives, with only their index in memory."""

import hashlib
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chainlab.data.egs.batch import Batch, collate, fit_window
from chainlab.data.egs.index import EgsIndex, open_index, signature
from chainlab.data.egs.open_files import OpenFiles
from chainlab.data.egs.plan import plan_minibatches
from chainlab.data.egs.references import ReferredFrames
from chainlab.errors import ChainlabError, InputError
from chainlab.kaldi.binary import BINARY_MARKER, BinaryReader
from chainlab.kaldi.egs import Chunk, read_example


class EgsSet:
    """Egs numbered in stored order. Each chunk of an example counts as one eg."""

    def __init__(self, archives: Sequence[Path], index: EgsIndex) -> None:
        self._archives, self._files = list(archives), OpenFiles()
        self._entries, self._shapes = index.entries, index.shapes
        first = index.shapes[0]
        self._frames = ReferredFrames(archives[0].parent) if first.refers else None
        self.feat_dim = self._frames.dim if self._frames else first.feat_dim
        self.ivector_dim = first.ivector_dim
        self.num_pdfs = dict(sorted((shape.output, shape.num_pdfs) for shape in index.shapes))
        """By the name of the output."""
        self.subsampling = first.subsampling
        self.left_context, self.right_context = index.contexts
        self.num_frames = index.num_frames

    @classmethod
    def open(cls, archives: Sequence[Path], index_folder: Path | None = None) -> Self:
        """Archives that have no index yet get one, in `index_folder`."""
        if not archives:
            raise ChainlabError("no archives of egs were given")
        index = open_index(archives, index_folder)
        if not index.shapes:
            raise InputError(archives[0], "holds no egs; see the log of the step that wrote it")
        return cls(archives, index)

    def __len__(self) -> int:
        return len(self._entries)

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the egs' content and order, wherever the archives are."""
        digest = hashlib.sha256(self._entries.data)
        for archive in self._frames.archives if self._frames else ():
            digest.update(signature(archive).encode())
        return digest.hexdigest()

    def numbers_for(self, output: str) -> NDArray[np.intp]:
        """Of the egs that supervise this output."""
        is_its = np.array([shape.output == output for shape in self._shapes])
        return np.flatnonzero(is_its[self._entries["shape"]])

    def plan(
        self, minibatch_size: int, seed: Sequence[int] | None, long_frames: int | None = None
    ) -> Sequence[NDArray[np.intp]]:
        """The minibatches of one pass, as eg numbers; in stored order if `seed` is None.

        An eg of more than `long_frames` counts as more than one, in proportion.
        """
        kinds = [(shape.frames, shape.output) for shape in self._shapes]
        distinct = sorted(set(kinds))
        buckets = np.array([*map(distinct.index, kinds)], np.uint16)[self._entries["shape"]]
        shares = np.minimum(1, [(long_frames or np.inf) / frames for frames, _ in distinct])
        sizes = np.ceil(minibatch_size * shares).astype(int).tolist()
        return plan_minibatches(buckets, sizes, seed)

    def load(
        self, numbers: NDArray[np.integer], left_context: int, right_context: int, frame_shift: int
    ) -> Batch:
        """Read one minibatch of a plan, or a part of one."""
        examples: dict[int, list[Chunk]] = {}
        chunks, windows = [], {}
        for number, position in zip(numbers, self._entries["position"][numbers], strict=True):
            if (first := int(number) - int(position)) not in examples:
                examples[first] = self._read_example(first)
            chunks.append(chunk := examples[first][position])
            if chunk.shape not in windows:
                name = str(self._archives[self._entries[first]["archive"]])
                window = fit_window(chunk.shape, left_context, right_context, frame_shift, name)
                windows[chunk.shape] = window
        if len({(shape.frames, shape.output) for shape in windows}) != 1:
            raise ValueError("a minibatch needs at least one eg, and all of one width and output")
        return collate(chunks, window, self._frames)

    def _read_example(self, number: int) -> list[Chunk]:
        offset, archive, size, checksum, *_ = self._entries[number].item()
        before, its_archive, its_size, *_ = self._entries[number - 1].item()
        start = before + its_size if number and its_archive == archive else 0  # of the key
        path = self._archives[archive]
        content = self._files.read(path, start, offset - start + size)
        key, content = content[: offset - start - len(BINARY_MARKER)], content[offset - start :]
        if zlib.crc32(content) != checksum:
            problem = "this eg has changed since it was indexed; restore it, or delete its index"
            raise InputError(path, problem, offset=offset)
        return read_example(
            BinaryReader(content, str(path), offset), key.decode(errors="replace").strip()
        )
