import copy

import pytest
import torch
from torch import nn

from chainlab.training.muon import Muon, orthogonalise


def descend(optimiser, parameters, seeds):
    for seed in seeds:
        torch.manual_seed(seed)
        for parameter in parameters:
            parameter.grad = torch.randn_like(parameter)
        optimiser.step()


@pytest.mark.parametrize("shape", [(8, 30), (30, 8), (8, 8)])
@pytest.mark.parametrize("scale", [1e-6, 1e4])
def test_singular_values_become_alike_and_their_vectors_stay(shape, scale):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)

    result = orthogonalise(left * torch.logspace(-2, 0, 8) * scale @ right)

    values = left.T @ result @ right.T
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-3, rtol=0)
    assert values.diag().min() > 0.68 and values.diag().max() < 1.21


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_half_precision_gives_nearly_the_same_update(dtype, scale):
    torch.manual_seed(0)
    gradient = scale * torch.randn(24, 60)

    with torch.autocast("cpu", dtype):
        rough = orthogonalise(gradient)

    exact = orthogonalise(gradient)
    assert rough.dtype == dtype and (rough - exact).norm() < 0.1 * exact.norm()


def test_a_matrix_without_a_gradient_stays_put():
    assert orthogonalise(torch.zeros(3, 5)).equal(torch.zeros(3, 5))


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon")
def test_it_moves_as_torchs_muon_and_adamw_do():
    torch.manual_seed(0)
    ours = nn.Linear(24, 8)
    theirs, options = copy.deepcopy(ours), {"lr": 0.05, "weight_decay": 0.5}
    muon = torch.optim.Muon([theirs.weight], adjust_lr_fn="match_rms_adamw", **options)
    adamw = torch.optim.AdamW([theirs.bias], **options)
    muon.register_step_post_hook(lambda *_: adamw.step())

    descend(Muon(list(ours.parameters()), **options), list(ours.parameters()), range(5))
    descend(muon, list(theirs.parameters()), range(5))

    assert ours.bias.equal(theirs.bias)
    torch.testing.assert_close(ours.weight, theirs.weight, atol=3e-3, rtol=0)  # bfloat16's error


@pytest.mark.parametrize("bias", [True, False])
def test_a_saved_state_goes_on_as_if_unbroken(bias):
    unbroken = nn.Conv2d(2, 4, 3, bias=bias)
    first = Muon(list(unbroken.parameters()), fused=True)
    descend(first, list(unbroken.parameters()), range(2))
    resumed = copy.deepcopy(unbroken)
    second = Muon(list(resumed.parameters()), fused=True)
    second.load_state_dict(copy.deepcopy(first.state_dict()))

    descend(first, list(unbroken.parameters()), range(2, 4))
    descend(second, list(resumed.parameters()), range(2, 4))

    assert all(map(torch.equal, unbroken.parameters(), resumed.parameters()))
