import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.config.chain import ModelConfig
from chainlab.errors import ChainlabError
from chainlab.models.registry import NetworkSpec, contexts


def build(ivector_dim=0, **options):
    return NetworkSpec.from_config(ModelConfig(**options), 40, ivector_dim, 424).build()


def test_the_default_is_the_size_of_kaldis_baseline():
    network = build()
    assert sum(each.numel() for each in network.parameters()) == pytest.approx(1e6, rel=0.05)
    assert contexts(network) == (15, 15)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 3)), min_size=1, max_size=4))
@pytest.mark.parametrize("name", ["tdnnf", "cnn_tdnnf"])
def test_the_derived_context_is_exactly_what_an_output_depends_on(name, layers):
    torch.manual_seed(0)
    kernel_sizes, factors = map(list, zip(*layers, strict=True))
    network = build(
        network=name, kernel_sizes=kernel_sizes, subsampling_factors=factors, hidden_dim=32
    ).eval()
    torch.nn.init.normal_(network.chain_head.output.weight)
    span, step = sum(contexts(network)), network.subsampling
    features = torch.randn(1, span + 3 * step, 40, requires_grad=True)

    output, xent_output = network(features)
    output[0, 1].sum().backward()

    assert output.shape == xent_output.shape == (1, 3, 424)
    used = features.grad[0].abs().sum(1).nonzero()
    assert (used.min(), used.max()) == (step, step + span)


def test_an_ivector_affects_its_own_sequence_only():
    network = build(ivector_dim=5, hidden_dim=32).eval()
    torch.nn.init.normal_(network.chain_head.output.weight)
    features, ivectors = torch.randn(2, 36, 40), torch.randn(2, 5, requires_grad=True)

    network(features, ivectors)[0][1].sum().backward()

    assert ivectors.grad.abs().sum(1).gt(0).tolist() == [False, True]


@pytest.mark.parametrize(
    ("body", "options", "complaint"),
    [
        ("class Other: pass", {}, "has no class or function called Own"),
        ("class Own(nn.Identity): pass", {}, "must have `left_context`"),
        (
            "class Own(nn.Module):\n  def __init__(self, a, b, c): pass",
            {"width": 3},
            "model.options: .*width",
        ),
    ],
)
def test_a_users_network_that_does_not_fit_is_explained(tmp_path, body, options, complaint):
    (tmp_path / "own.py").write_text(f"from torch import nn\n{body}\n")
    with pytest.raises(ChainlabError, match=complaint):
        build(network=f"{tmp_path}/own.py:Own", options=options)
