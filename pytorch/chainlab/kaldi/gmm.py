"""A monophone GMM, in Kaldi's text form."""

import re
from collections import defaultdict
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
    weights: NDArray[np.float32]
    """A Gaussian's log-likelihood is linear in [1, x, x²]. This has a column for each."""
    first_gaussians: NDArray[np.intp]
    """Of each pdf."""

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
        weights = np.hstack([constants, linear, -inverse_variances / 2]).T
        return cls(dict(pdfs), weights, np.cumsum([0, *counts[:-1]]))

    def log_likelihoods(self, frames: NDArray[np.floating]) -> NDArray[np.floating]:
        """[frames, pdfs]."""
        terms = np.hstack([np.ones_like(frames[:, :1]), frames, frames**2])
        scores, starts = self.weights.T @ terms.T, self.first_gaussians
        # logaddexp.reduceat does the same, but a number at a time.
        best = np.maximum.reduceat(scores, starts)
        scores -= best.repeat(np.diff(starts, append=len(scores)), 0)
        return np.asarray(best + np.log(np.add.reduceat(np.exp(scores), starts))).T
