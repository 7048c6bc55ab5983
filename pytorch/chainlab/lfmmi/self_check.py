"""A GPU kernel meets drivers and cards that no test has seen, so each run checks it once."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from chainlab.lfmmi.backend import Backend, Evaluation
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.reference import TorchBackend
from chainlab.lfmmi.supervision import Supervision

_RELATIVE_TOLERANCE = 2e-3
_OBJF_TOLERANCE = 1e-3
# A sequence that is learnt by heart has a gradient of nearly nothing but rounding.
_ROUNDING = 1e-5


class SelfCheckedBackend(Backend):
    """Uses a back end if it builds and matches the reference on the first minibatch."""

    def __init__(
        self,
        graph: DenominatorGraph,
        leak: float,
        name: str,
        create: Callable[[DenominatorGraph, float], Backend],
    ) -> None:
        super().__init__(graph, leak)
        self._name = name
        self._create = create
        self._chosen: Backend | None = None

    def evaluate(self, output: Tensor, supervision: Supervision, need_gradient: bool) -> Evaluation:
        if self._chosen is not None:
            return self._chosen.evaluate(output, supervision, need_gradient)
        reference = TorchBackend(self.graph, self.leak)
        expected = reference.evaluate(output, supervision, need_gradient=True)
        if expected.objf.isfinite() and expected.kept.any():  # Otherwise it would prove nothing.
            self._chosen = self._try_candidate(output, supervision, expected) or reference
        return expected if need_gradient else expected._replace(gradient=None)

    def _try_candidate(
        self, output: Tensor, supervision: Supervision, expected: Evaluation
    ) -> Backend | None:
        try:
            candidate = self._create(self.graph, self.leak)
            actual = candidate.evaluate(output, supervision, need_gradient=True)
            compare(actual, expected, frames=supervision.deriv_weights.numel())
        except Exception as error:  # Compilers and drivers raise all kinds.
            warnings.warn(
                f"the {self._name} back end failed its check against the reference, so the slower "
                f"torch back end is used. {type(error).__name__}: {error}",
                RuntimeWarning,
                stacklevel=2,
            )
            return None
        return candidate


def compare(actual: Evaluation, expected: Evaluation, frames: int) -> None:
    """By each sequence's norm: most single entries are smaller than any fixed tolerance."""
    if not torch.equal(actual.kept, expected.kept):
        raise ValueError("it keeps other sequences")
    # Per frame, as a sum over frames can be near zero by cancellation.
    torch.testing.assert_close(
        actual.objf / frames, expected.objf / frames, rtol=_OBJF_TOLERANCE, atol=_OBJF_TOLERANCE
    )
    floor = _ROUNDING * (frames / len(expected.kept)) ** 0.5
    for name in ("posteriors", "gradient"):
        ours, reference = (getattr(each, name).flatten(1) for each in (actual, expected))
        errors, norms = (ours - reference).norm(dim=1), reference.norm(dim=1)
        if not (errors <= _RELATIVE_TOLERANCE * norms + floor).all():
            worst = float((errors / (norms + floor)).max())
            raise ValueError(f"the {name} of a sequence is out by {worst:.1%}")
