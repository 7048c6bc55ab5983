import numpy as np
import pytest
import torch

from chainlab.config.chain import ModelConfig
from chainlab.models.conformer import LocalAttention
from chainlab.models.registry import NetworkSpec, contexts


def build(ivector_dim=0, **options):
    torch.manual_seed(0)
    config = ModelConfig(network="conformer", conformer={"hidden_dim": 16, **options})
    network = NetworkSpec.from_config(config, 40, ivector_dim, 20).build().double().eval()
    for parameter in network.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return network


@pytest.mark.parametrize(("layers", "attention_context", "kernel_size"), [(1, 1, 1), (3, 2, 5)])
def test_an_output_depends_on_exactly_its_context(layers, attention_context, kernel_size):
    network = build(layers=layers, attention_context=attention_context, kernel_size=kernel_size)
    span = sum(contexts(network))
    features = torch.randn(1, span + 9, 40, dtype=torch.float64, requires_grad=True)

    output, xent_output = network(features)
    output[0, 1].sum().backward()

    assert output.shape == xent_output.shape == (1, 3, 20)
    used = features.grad[0].abs().sum(1).nonzero()
    assert (used.min(), used.max()) == (3, 3 + span)


@pytest.mark.parametrize("width", [3, 21])
def test_chunks_give_the_whole_utterances_output(width):
    network = build(ivector_dim=5, layers=2)
    span = sum(contexts(network))
    features, ivectors = torch.randn(2, span + 63, 40).double(), torch.randn(2, 5).double()

    chunks = (features[:, start : start + span + width] for start in range(0, 63, width))
    in_chunks = torch.cat([network(chunk, ivectors)[0] for chunk in chunks], dim=1)

    torch.testing.assert_close(in_chunks, network(features, ivectors)[0])


@torch.no_grad()
def test_attention_is_a_softmax_over_each_frames_window():
    torch.manual_seed(0)
    attention, frames = LocalAttention(dim=8, heads=2, context=2), torch.randn(9, 3, 8)
    attention.position_bias.normal_()
    query, key, value = (
        attention.query_key_value(attention.norm(frames)).view(9, 3, 3, 2, 4).unbind(2)
    )

    for time, found in enumerate(attention(frames)):
        window = slice(time, time + 5)
        scores = torch.einsum("shc,tshc->sht", query[time + 2], key[window]) / np.sqrt(4)
        weights = (scores + attention.position_bias).softmax(2)
        mixed = torch.einsum("sht,tshc->shc", weights, value[window])
        torch.testing.assert_close(found, attention.output(mixed.flatten(1)))
