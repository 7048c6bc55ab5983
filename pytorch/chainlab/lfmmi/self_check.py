"""A GPU kernel meets drivers and cards that no test has seen, so each run checks it once."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from chainlab.lfmmi.backend import Backend, Evaluation, dense
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.reference import TorchBackend
from chainlab.lfmmi.supervision import Supervision

_RELATIVE_TOLERANCE = 2e-3
_OBJF_TOLERANCE = 1e-3
# A sequence that is learnt by heart has a gradient of nearly nothing but rounding.
_ROUNDING = 1e-5

REINSTALL_TORCH = "run CHAINLAB_TORCH=auto local/setup.sh here, or install torch for this driver"
_INSTALL_COMPILER = "install a C compiler and Python's headers here, as gcc and python3-dev are"
_CURES = {
    "C compiler": _INSTALL_COMPILER,
    "CalledProcessError": _INSTALL_COMPILER,
    "No module named 'triton'": REINSTALL_TORCH,
    "no kernel image": REINSTALL_TORCH,
}
_LAST_CURE = "please report this, with what `chainlab doctor --benchmark` prints"


class FallbackWarning(RuntimeWarning):
    """The loss is right, but slower than it could be."""


class SelfCheckedBackend(Backend):
    """Uses a back end if it builds, and matches the reference on the first minibatch's graphs."""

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
        reference, trial = TorchBackend(self.graph, self.leak), _random_like(output)
        expected = reference.evaluate(trial, supervision, need_gradient=True)
        if expected.objf.isfinite() and expected.kept.any():  # Otherwise it would prove nothing.
            self._chosen = self._try_candidate(trial, supervision, expected) or reference
        return (self._chosen or reference).evaluate(output, supervision, need_gradient)

    def _try_candidate(
        self, output: Tensor, supervision: Supervision, expected: Evaluation
    ) -> Backend | None:
        try:
            candidate = self._create(self.graph, self.leak)
            actual = candidate.evaluate(output, supervision, need_gradient=True)
            compare(actual, expected, frames=supervision.deriv_weights.numel())
        except Exception as error:  # Compilers and drivers raise all kinds.
            problem = f"the {self._name} back end failed its check, so the slower torch one is used"
            warnings.warn(f"{problem}: {explain(error)}", FallbackWarning, stacklevel=2)
            return None
        return candidate


def explain(error: Exception) -> str:
    """Why a back end failed, in one line, with the cure."""
    reason = f"{type(error).__name__}: {error}"
    cure = next((cure for sign, cure in _CURES.items() if sign in reason), _LAST_CURE)
    return f"{reason.splitlines()[0]}; {cure}"


def _random_like(output: Tensor) -> Tensor:
    """With the same strides. A new network's output is all zeros, which hides any misreading."""
    generator = torch.Generator(output.device).manual_seed(0)
    trial = output.new_empty_strided(output.shape, dense(output).stride())
    return trial.normal_(std=2, generator=generator)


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
