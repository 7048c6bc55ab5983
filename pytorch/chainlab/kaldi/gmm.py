"""A monophone GMM, in Kaldi's text form."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import InputError


@dataclass(frozen=True)
class MonophoneGmm:
    pdfs: dict[int, list[int]]
    """For each phone, those of its states in order."""
    weights: list[NDArray[np.float32]]
    """By pdf. A Gaussian's log-likelihood is linear in [1, x, x²], and this has a row for each."""

    @classmethod
    def read(cls, path: Path) -> Self:
        text, pdfs = path.read_text("ascii", "replace"), defaultdict(list)

        def tables(name: str) -> list[NDArray[np.float32]]:
            found = re.findall(rf"<{name}>\s*\[([^]]*)\]", text)
            return [np.array(each.split(), np.float32) for each in found]

        try:
            (triples,) = re.findall(r"<Triples> \d+([\d\s]+)</Triples>", text)
            for phone, _, pdf in np.array(triples.split(), int).reshape(-1, 3).tolist():
                pdfs[phone].append(pdf)
            counts = list(map(len, tables("GCONSTS")))
            constants, linear, inverse_variances = (
                np.concatenate(tables(name)).reshape(sum(counts), -1)
                for name in ("GCONSTS", "MEANS_INVVARS", "INV_VARS")
            )
        except ValueError:
            raise InputError(path, "is no GMM in Kaldi's text form; copy it again") from None
        weights = np.hstack([constants, linear, -inverse_variances / 2])
        return cls(dict(pdfs), np.split(weights, np.cumsum(counts[:-1])))

    def log_likelihoods(
        self, frames: NDArray[np.floating], pdfs: Iterable[int]
    ) -> dict[int, NDArray[np.floating]]:
        """Of each frame, by pdf."""
        terms, found = np.vstack([np.ones_like(frames.T[:1]), frames.T, frames.T**2]), {}
        for pdf in pdfs:
            scores = self.weights[pdf] @ terms
            best = scores.max(0)
            found[pdf] = best + np.log(np.exp(scores - best).sum(0))
        return found

    def with_exponents(self, exponents: NDArray[np.floating]) -> Self:
        """With each Gaussian's density in each dimension raised to that dimension's power."""
        rows = np.concatenate(self.weights)
        linear, square = np.split(rows[:, 1:], 2, axis=1)
        at_zero = (linear**2 / (2 * square) + np.log(-square / np.pi)) / 2
        constants = rows[:, :1] + at_zero @ (exponents[:, None] - 1)
        raised = np.hstack([constants, linear * exponents, square * exponents], dtype=np.float32)
        return type(self)(self.pdfs, np.split(raised, np.cumsum([*map(len, self.weights[:-1])])))
