import copy
from unittest.mock import patch

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from chainlab.models import products
from chainlab.models.ctc.dfcnn import ConvNormRelu
from chainlab.models.ctc.dropout import Dropout
from chainlab.models.layers import AffineReluNorm, FactorisedLayer
from chainlab.models.semi_orthogonal import step_towards_semi_orthogonal
from chainlab.models.spectra import frame_mask

quick = settings(max_examples=25, deadline=None, derandomize=True)


def train_once(layer, input, *others):
    torch.manual_seed(1)
    layer, input = copy.deepcopy(layer), input.clone().requires_grad_()
    output = layer(input, *others)
    output.backward(torch.arange(output.numel()).sin().view(output.shape).to(output))
    gradients = [each.grad for each in (input, *layer.parameters())]
    return type(output.grad_fn), [output.detach(), *gradients, *layer.buffers()]


def assert_fusing_changes_nothing(layer, *inputs):
    fused_kind, fused = train_once(layer, *inputs)
    with patch(f"{type(layer).__module__}.can_fuse", return_value=False):
        plain_kind, plain = train_once(layer, *inputs)
    assert fused_kind is not plain_kind
    torch.testing.assert_close(fused, plain, rtol=1e-3, atol=1e-3)


@quick
@given(
    sequences=st.integers(1, 5),
    dim=st.integers(2, 37),
    kernel_size=st.integers(1, 4),
    stride=st.integers(1, 3),
    dropout=st.sampled_from([0, 0.3]),
)
def test_the_tdnnfs_kernels_equal_torchs_operations(sequences, dim, kernel_size, stride, dropout):
    torch.manual_seed(0)
    layer = FactorisedLayer(dim, 4, kernel_size, stride, bypass_scale=0.66)
    layer.widen.dropout = dropout
    assert_fusing_changes_nothing(layer, torch.randn(20, sequences, dim))


@quick
@given(
    lengths=st.lists(st.integers(1, 9), min_size=1, max_size=5),
    bins=st.integers(1, 21),
    channels=st.integers(1, 19),
)
@pytest.mark.slow
def test_the_dfcnns_kernels_equal_torchs_operations(lengths, bins, channels):
    torch.manual_seed(0)
    layer = ConvNormRelu(3, channels)
    for parameter in layer.norm.parameters():
        torch.nn.init.normal_(parameter)
    mask = frame_mask(torch.tensor(lengths), 9)[:, :, None, None]
    assert_fusing_changes_nothing(layer, 1 + torch.randn(len(lengths), 9, bins, 3), mask)


@pytest.mark.parametrize("kind", ["tdnnf", "dfcnn"])
def test_the_kernels_in_bfloat16_are_as_near_to_float32_as_torch_is(kind):
    torch.manual_seed(0)
    layer, inputs = FactorisedLayer(40, 8, 3, 1, 0.66), [torch.randn(20, 4, 40).bfloat16()]
    if kind == "dfcnn":
        layer, inputs = ConvNormRelu(3, 8), [torch.randn(4, 9, 20, 3), torch.ones(4, 9, 1, 1)]
    _, exact = train_once(layer, *(each.float() for each in inputs))
    with torch.autocast("cpu", torch.bfloat16):
        fused_kind, fused = train_once(layer, *inputs)
        with patch(f"{type(layer).__module__}.can_fuse", return_value=False):
            plain_kind, plain = train_once(layer, *inputs)
    assert fused_kind is not plain_kind
    assert fused[0].dtype == torch.bfloat16
    for ours, theirs, wanted in zip(fused[:3], plain, exact, strict=False):
        assert (ours - wanted).norm() < 1.5 * (theirs - wanted).norm()


def test_the_fused_kernels_keep_a_nan():
    nans = torch.full((5, 2, 4, 3), torch.nan)
    assert AffineReluNorm(3, 4)(nans[0]).isnan().all()
    assert ConvNormRelu(3, 4)(nans, torch.ones(5, 2, 1, 1)).isnan().all()


@pytest.mark.parametrize("rate", [0.01, 0.1, 0.9])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropout, ones = Dropout(rate), torch.ones(1001, 999)
    output = dropout(ones).flatten()
    dropped = (output == 0).float()
    assert dropped.mean() == pytest.approx(rate, rel=0.03)
    assert (dropped[1:] * dropped[:-1]).mean() == pytest.approx(rate**2, rel=0.01, abs=4e-4)
    assert output.mean() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones).equal(ones)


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
