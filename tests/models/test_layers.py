import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from chainlab.models import products
from chainlab.models.layers import AffineReluNorm, FactorisedLayer
from chainlab.models.semi_orthogonal import step_towards_semi_orthogonal

quick = settings(max_examples=25, deadline=None, derandomize=True)


def train_once(layer, input):
    input = input.clone().requires_grad_()
    output = layer(input)
    output.backward(torch.arange(output.numel()).sin().view(output.shape).to(output))
    gradients = [each.grad for each in (input, *layer.parameters())]
    return [output.detach(), *gradients, *layer.buffers()]


@quick
@given(
    sequences=st.integers(1, 5),
    dim=st.integers(2, 37),
    kernel_size=st.integers(1, 4),
    stride=st.integers(1, 3),
    dropout=st.sampled_from([0, 0.3]),
)
def test_the_fused_kernels_equal_torchs_operations(sequences, dim, kernel_size, stride, dropout):
    torch.manual_seed(0)
    fused = FactorisedLayer(dim, 4, kernel_size, stride, bypass_scale=0.66)
    fused.widen.dropout = dropout
    plain = copy.deepcopy(fused)
    plain.widen._can_fuse = lambda output: False
    input = torch.randn(20, sequences, dim)
    assert type(fused(input).grad_fn) is not type(plain(input).grad_fn)

    results = []
    for layer in (fused, plain):
        torch.manual_seed(1)
        results.append(train_once(layer, input))

    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-3)


def test_the_fused_kernels_keep_a_nan():
    layer = AffineReluNorm(3, 4)
    assert layer(torch.full((5, 2, 3), torch.nan)).isnan().all()


@pytest.mark.parametrize("by_convolution", [True, False])
def test_products_equal_torchs_either_way(monkeypatch, by_convolution):
    monkeypatch.setattr(products, "_CONVOLUTION_IS_FASTER", by_convolution)
    torch.manual_seed(0)
    operands = [torch.randn(shape, requires_grad=True) for shape in [(70, 9, 40), (24, 40), (24,)]]

    def with_gradients(linear):
        output = linear(operands[0][::2], *operands[1:])
        return output, torch.autograd.grad(output.sin().sum(), operands)

    ours, theirs = with_gradients(products.linear), with_gradients(functional.linear)
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-3)


def test_dropout_scales_a_channel_of_a_sequence_alike_at_all_frames():
    torch.manual_seed(0)
    layer, input = AffineReluNorm(8, 200), torch.randn(6, 3, 8)
    without = layer(input)
    layer.dropout = 0.25

    scales = (layer(input) * without).sum(0) / without.square().sum(0).clamp(min=1e-12)

    scales = scales[without.square().sum(0) > 0.1]
    assert 0.499 < scales.min() < 0.55 and 1.45 < scales.max() < 1.501


@pytest.mark.parametrize("shape", [(16, 96), (96, 16)])
def test_the_constraint_converges_and_lets_the_scale_float(shape):
    torch.manual_seed(0)
    weight = 3 * torch.randn(shape)
    before = torch.linalg.svdvals(weight)

    for _ in range(40):
        step_towards_semi_orthogonal(weight)

    after = torch.linalg.svdvals(weight)
    assert before.max() / before.min() > 1.5
    assert after.max() / after.min() < 1.001
    assert before.min() < after.mean() < before.max()
