"""A step on tensors that have no values, where whatever would wait for a GPU fails."""

from contextlib import nullcontext

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from chainlab.doctor.examples import SMALL
from chainlab.doctor.training_step import AUGMENTED, TrainingStep
from chainlab.lfmmi import loss
from chainlab.lfmmi.backend import ForwardBackward
from chainlab.training import optimisers
from chainlab.training.muon import Muon
from chainlab.training.totals import Tally, Totals


class Shapes(ForwardBackward):
    """In place of the Triton kernels, which have such a test of their own."""

    def numerator(self, emissions, supervision):
        return emissions.sum((1, 2)), emissions

    def denominator(self, output, scales):
        return output.sum((1, 2)), output.clone()


class NoBlockingCopies(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        result = operator(*arguments, **(options or {}))
        if operator is torch.ops.aten._to_copy.default and arguments[0].is_cpu:
            assert result.is_cpu, f"a tensor of {list(result.shape)} was made on the host"
        return result


@pytest.mark.parametrize("network", ["tdnnf", "cnn_tdnnf", "conformer"])
@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_a_step_reads_from_the_device_once(monkeypatch, network, optimiser):
    reads = []
    monkeypatch.setattr(loss, "create_backend", lambda _, *arguments: Shapes(*arguments))
    monkeypatch.setattr(Tally, "read", lambda tally: reads.append(tally) or Totals())
    monkeypatch.setattr(optimisers, "_BUILT_IN", {"adamw": torch.optim.AdamW, "muon": Muon})
    monkeypatch.setattr(TrainingStep, "evaluate", _on_a_resident_batch(TrainingStep.evaluate))
    monkeypatch.setattr(
        torch, "autocast", lambda *_, **__: nullcontext()
    )  # it knows no such device
    settings = (*AUGMENTED, f"model.network={network}", f"train.optimiser={optimiser}")
    step = TrainingStep(torch.device("meta"), 2, SMALL, settings)
    step.take()

    with NoBlockingCopies():
        for _ in range(4):  # the constraint acts in every fourth
            step.take()

    assert len(reads) == 5


def _on_a_resident_batch(evaluate):
    """The minibatch's own copy is from pinned memory, and does not wait."""

    def replacement(step, batch):
        step._batch = batch.to("meta")
        return evaluate(step, step._batch)

    return replacement
