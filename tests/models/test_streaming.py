import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from chainlab.config.chain import ModelConfig
from chainlab.models.calling import run_network
from chainlab.models.registry import NetworkSpec, contexts
from chainlab.models.streaming import NetworkStream, in_stages

SMALL = {"hidden_dim": 16, "bottleneck_dim": 4, "prefinal_dim": 8, "conv_channels": [2, 3]}


def random_network(name, generator, ivector_dim):
    torch.manual_seed(0)
    layers = {
        "kernel_sizes": generator.integers(1, 5, 3).tolist(),
        "subsampling_factors": generator.integers(1, 4, 3).tolist(),
        "conformer": {"hidden_dim": 8, "feed_forward_dim": 8, "heads": 2, "layers": 2},
        "input": "lda" if name == "tdnnf" and ivector_dim else "batch_norm",
    }
    config = ModelConfig(network=name, **SMALL, **layers)
    network = NetworkSpec.from_config(config, 13, ivector_dim, 7).build().eval()
    for key, values in network.state_dict().items():
        if values.is_floating_point():
            values.uniform_(*(0.5, 1.5) if key.endswith("var") else (-0.5, 0.5))
    return network


def streamed(network, pieces, ivector=None):
    stream = NetworkStream(network)
    outputs = [stream.accept(piece, ivector, False) for piece in pieces]
    outputs.append(stream.accept(pieces[0][:0], ivector, True))
    return torch.cat([each for each in outputs if each is not None])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", ["tdnnf", "cnn_tdnnf", "conformer"])
def test_pieces_of_any_length_give_the_output_of_the_whole(name, seed):
    generator = np.random.default_rng(seed)
    network = random_network(name, generator, ivector_dim=3 * (seed % 2))
    frames = torch.randn(int(generator.integers(1, 90)) if seed else 1, 13)
    ivector = torch.randn(3) if seed % 2 else None
    left, right = contexts(network)
    padded = frames[np.arange(-left, len(frames) + right).clip(0, len(frames) - 1)]
    expected = run_network(network, padded[None], None if ivector is None else ivector[None])[0][0]

    pieces = frames.tensor_split(sorted(generator.integers(0, len(frames), 25).tolist()))

    output = streamed(in_stages(network), pieces, ivector)
    torch.testing.assert_close(output, expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["tdnnf", "cnn_tdnnf"])
def test_no_frame_is_computed_twice(name):
    network, frames = (
        in_stages(random_network(name, np.random.default_rng(0), 0)),
        torch.ones(30, 13),
    )
    products = []
    for pieces in ([frames], frames.split(1)):
        with FlopCounterMode(display=False) as counter:
            streamed(network, pieces)
        products.append(counter.get_total_flops())
    assert products[0] == products[1] > 0
