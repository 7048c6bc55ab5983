"""Kaldi's online i-vectors, computed here from the files of its extractor.

A background GMM shares each frame among its Gaussians. The i-vector is then the likeliest shift of
their means, within a subspace: the solution of one small linear system.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import InputError
from chainlab.features.front_end import Frames
from chainlab.features.ivectors import EXTRACTOR_FILES, EXTRACTOR_SETTINGS
from chainlab.files.text import read_entries
from chainlab.kaldi.archive import expect_binary, read_matrix
from chainlab.kaldi.binary import BinaryReader
from chainlab.kaldi.matrix import read_stored_matrix, read_symmetric_matrix, read_vector
from chainlab.kaldi.options import parse_options

Doubles = NDArray[np.float64]

_SPLICING = {"left-context": 4, "right-context": 4}
_RUNNING_MEAN = {"cmn-window": 600, "global-frames": 200, "speaker-frames": 600}
_REMEMBERED_FRAMES = 1000
_FRAMES_AT_ONCE = 2000


class IvectorExtractor:
    def __init__(self, folder: Path) -> None:
        files = {option: folder / name for option, name in EXTRACTOR_FILES.items()}
        self.splicing = tuple(_read_options(files["splice-config"], _SPLICING).values())
        running_mean = _read_options(files["cmvn-config"], _RUNNING_MEAN)
        self.mean_window = running_mean["cmn-window"]
        self.global_frames = running_mean["global-frames"]
        sums = read_matrix(files["global-cmvn-stats"])[0]
        self.global_mean = sums[:-1] / sums[-1]
        self._transform = read_matrix(files["lda-matrix"])
        self._read_background_model(files["diag-ubm"])
        self._read_subspace(files["ivector-extractor"])

    def __call__(self, frames: Frames) -> Frames:
        """The i-vector of a whole utterance."""
        stream = IvectorStream(self)
        parts = np.array_split(frames, len(frames) // _FRAMES_AT_ONCE + 1)
        for part in parts:
            stream.accept(part, is_last=part is parts[-1])
        return stream.ivector

    def statistics(self, raw: Doubles, centred: Doubles) -> tuple[Doubles, Doubles]:
        """Of frames with their context: each Gaussian's count, and the system's right-hand side."""
        posteriors = EXTRACTOR_SETTINGS["posterior-scale"] * self._posteriors(centred)
        sums = posteriors.T @ self._projected(raw)
        return posteriors.sum(0), sums.ravel() @ self._projections

    def solve(self, counts: Doubles, evidence: Doubles) -> Frames:
        # Past a number of frames the prior grows with them, or long speech would look unlike any
        # in training.
        prior = max(1, counts.sum() / EXTRACTOR_SETTINGS["max-count"])
        origin = self._prior_offset * np.eye(1, self.dim)[0]
        precision = np.tensordot(counts, self._precisions, 1) + prior * np.eye(self.dim)
        return np.asarray(
            np.linalg.solve(precision, evidence + prior * origin) - origin, np.float32
        )

    def _projected(self, frames: Doubles) -> Doubles:
        count = len(frames) - sum(self.splicing)
        spliced = np.hstack([frames[at : at + count] for at in range(sum(self.splicing) + 1)])
        matrix, offset = np.hsplit(self._transform, [spliced.shape[1]])
        projected: Doubles = spliced @ matrix.T + offset.sum(1)
        return projected

    def _posteriors(self, frames: Doubles) -> Doubles:
        """Only the likeliest few Gaussians count, and of those none with too small a share."""
        x = self._projected(frames)
        logs = self._constants + x @ self._scaled_means.T - 0.5 * x**2 @ self._inverse_variances.T
        likeliest = np.argsort(-logs)[:, : int(EXTRACTOR_SETTINGS["num-gselect"])]
        shares = np.exp(np.take_along_axis(logs, likeliest, 1) - logs.max(1, keepdims=True))
        shares *= shares >= EXTRACTOR_SETTINGS["min-post"] * shares.cumsum(1)
        posteriors: Doubles = np.zeros_like(logs)
        np.put_along_axis(posteriors, likeliest, shares / shares.sum(1, keepdims=True), 1)
        return posteriors

    def _read_background_model(self, path: Path) -> None:
        reader = _open(path, b"<DiagGMM> <GCONSTS> ")
        self._constants = read_vector(reader)
        self.num_gaussians = len(self._constants)
        reader.expect(b"<WEIGHTS> ")
        read_vector(reader)
        reader.expect(b"<MEANS_INVVARS> ")
        self._scaled_means = read_stored_matrix(reader).decode()
        reader.expect(b"<INV_VARS> ")
        self._inverse_variances = read_stored_matrix(reader).decode()

    def _read_subspace(self, path: Path) -> None:
        reader = _open(path, b"<IvectorExtractor> <w> ")
        read_stored_matrix(reader)
        reader.expect(b"<w_vec> ")
        read_vector(reader)
        reader.expect(b"<M> ")
        subspaces = np.array([read_stored_matrix(reader).decode() for _ in range(reader.count())])
        reader.expect(b"<SigmaInv> ")
        weighted = np.array([read_symmetric_matrix(reader) @ each for each in subspaces])
        reader.expect(b"<IvectorOffset> \x08")
        (self._prior_offset,) = reader.array("<f8", 1)
        self.dim = subspaces.shape[2]
        self._projections = weighted.reshape(-1, self.dim)
        self._precisions = subspaces.swapaxes(1, 2) @ weighted


class IvectorStream:
    """The i-vector of the speech so far."""

    def __init__(self, extractor: IvectorExtractor) -> None:
        self._extractor = extractor
        self._counts, self._evidence = np.zeros(extractor.num_gaussians), np.zeros(extractor.dim)
        self._window: Frames = np.zeros((0, len(extractor.global_mean)))
        self._context: Doubles | None = None
        self.ivector: Frames = np.zeros(extractor.dim, np.float32)

    def accept(self, frames: Frames, is_last: bool = False) -> None:
        if not len(frames):
            return
        left, right = self._extractor.splicing
        both = np.stack([frames, frames - self._running_means(frames)], axis=1)
        before = both[:1].repeat(left, 0) if self._context is None else self._context
        both = np.concatenate([before, both, both[-1:].repeat(right * is_last, 0)])
        self._context = both[max(0, len(both) - left - right) :]
        if len(both) > left + right:
            counts, evidence = self._extractor.statistics(both[:, 0], both[:, 1])
            self._counts += counts
            self._evidence += evidence
            self.ivector = self._extractor.solve(self._counts, self._evidence)

    def fade(self) -> None:
        """Between utterances, so that the next speaker is not outweighed by hours of the last."""
        most = _REMEMBERED_FRAMES * EXTRACTOR_SETTINGS["posterior-scale"]
        share = most / max(most, self._counts.sum())
        self._counts *= share
        self._evidence *= share

    def _running_means(self, frames: Frames) -> Doubles:
        """Over the window that ends in each frame. The corpus's mean fills up a short one."""
        width, known = self._extractor.mean_window, np.concatenate([self._window, frames])
        sums = np.pad(known.cumsum(0), ((1, 0), (0, 0)))
        ends = np.arange(len(self._window), len(known)) + 1
        counts = ends.clip(max=width)
        filled = (width - counts).clip(max=self._extractor.global_frames)
        totals = sums[ends] - sums[ends - counts] + np.outer(filled, self._extractor.global_mean)
        self._window = known[-width:]
        means: Doubles = totals / (counts + filled)[:, None]
        return means


def _open(path: Path, opening: bytes) -> BinaryReader:
    reader = BinaryReader(path.read_bytes(), str(path))
    expect_binary(reader)
    reader.expect(opening)
    return reader


def _read_options(path: Path, defaults: Mapping[str, int]) -> dict[str, int]:
    options = dict(defaults)
    for number, line in read_entries(path):
        for key, value in parse_options([line]).items():
            if key not in defaults or not value.isdecimal():
                problem = f"chainlab follows only whole numbers for --{', --'.join(defaults)}"
                raise InputError(path, f"{problem}; remove this line", line=number)
            options[key] = int(value)
    return options
