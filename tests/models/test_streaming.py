import numpy as np
import pytest
import torch

from chainlab.acoustics.network import NetworkShape, NetworkStream
from chainlab.config.chain import ModelConfig
from chainlab.models.calling import run_network
from chainlab.models.registry import NetworkSpec, contexts
from chainlab.models.streaming import streaming_graph
from chainlab.networks.session import Network
from chainlab.networks.storage import save_model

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


def converted(network, name, ivector_dim, path):
    """The arguments of a NetworkStream."""
    graph, delay = streaming_graph(network, NetworkSpec(name, 13, ivector_dim, 7, {}))
    save_model(graph, path)
    run = Network(path)
    shape = NetworkShape(13, ivector_dim, 7, network.subsampling, *contexts(network), None, delay)
    sizes = {name: each[1:] for name, each in run.inputs.items() if name.startswith("state_")}
    return run, shape, {name: np.zeros((1, *each), np.float32) for name, each in sizes.items()}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", ["tdnnf", "cnn_tdnnf", "conformer"])
def test_pieces_of_any_length_give_the_output_of_the_whole(name, seed, tmp_path):
    generator = np.random.default_rng(seed)
    network = random_network(name, generator, ivector_dim=3 * (seed % 2))
    frames = torch.randn(int(generator.integers(1, 90)) if seed else 1, 13)
    ivector = torch.randn(3) if seed % 2 else None
    left, right = contexts(network)
    padded = frames[np.arange(-left, len(frames) + right).clip(0, len(frames) - 1)]
    expected = run_network(network, padded[None], None if ivector is None else ivector[None])[0][0]

    pieces = frames.tensor_split(sorted(generator.integers(0, len(frames), 25).tolist()))

    stream = NetworkStream(*converted(network, name, 3 * (seed % 2), tmp_path / "n.onnx"))
    speaker = None if ivector is None else ivector.numpy()
    early = [stream.accept(piece.numpy(), speaker, False) for piece in pieces]
    output = np.concatenate([*early, stream.accept(frames[:0].numpy(), speaker, True)])
    np.testing.assert_allclose(output, expected.detach(), atol=1e-3, rtol=1e-3)
    waiting = len(output) - sum(map(len, early))
    assert waiting <= -(-right // network.subsampling) + 1


@pytest.mark.parametrize("name", ["tdnnf", "cnn_tdnnf", "conformer"])
def test_no_frame_is_given_to_the_network_twice(name, tmp_path):
    network, widths = random_network(name, np.random.default_rng(0), 0), []
    run, shape, states = converted(network, name, 0, tmp_path / "n.onnx")

    def counted(features, **others):
        widths.append(features.shape[1])
        return run(features=features, **others)

    stream = NetworkStream(counted, shape, states)
    for _ in range(300):
        stream.accept(np.ones((1, 13), np.float32), None, False)
    assert 300 - shape.subsampling < sum(widths) - shape.left_context <= 300


def test_the_states_of_several_streams_can_be_stacked(tmp_path):
    network = random_network("conformer", np.random.default_rng(1), 0)
    run, shape, states = converted(network, "conformer", 0, tmp_path / "n.onnx")
    draw = np.random.default_rng(0).standard_normal
    sizes = {"features": (2 * shape.subsampling, 13)} | {n: x.shape[1:] for n, x in states.items()}
    inputs = {name: draw((2, *size), np.float32) for name, size in sizes.items()}
    together, alone = run(**inputs), run(**{name: each[1:] for name, each in inputs.items()})
    for name, values in alone.items():
        np.testing.assert_allclose(together[name][1:], values, atol=1e-4)
