import os

import numpy as np
import onnxruntime
import pytest

from chainlab.bundling.network import choose_precision
from chainlab.errors import ChainlabError
from chainlab.networks.builder import GraphBuilder
from chainlab.networks.quantisation import dequantise, quantise
from chainlab.networks.session import NETWORK, Network
from chainlab.networks.storage import load_model, save_model


def two_layers(seed):
    """The graph, an input, and its output."""
    draw = np.random.default_rng(seed).standard_normal
    first, bias, second, x = draw((96, 64)), draw(96), draw((8, 96)), draw((1, 20, 64), np.float32)
    graph = GraphBuilder()
    hidden = graph.input("x", ["batch", "time", 64]).linear(first, bias).then("Relu")
    graph.output("y", hidden.linear(second, exact=seed == 0)[:, ::2], ["batch", "half", 8])
    return graph.model(), x, ((x @ first.T + bias).clip(0) @ second.T)[:, ::2]


def error_of(model, path, x, expected):
    save_model(model, path)
    return np.linalg.norm(Network(path)(x=x)["y"] - expected) / np.linalg.norm(expected)


def operators(model):
    return [node.op_type for node in model.graph.node]


@pytest.mark.parametrize("seed", range(4))
def test_int8_is_close_and_small_and_can_be_undone(tmp_path, seed):
    (model, *example), path = two_layers(seed), tmp_path / NETWORK
    assert error_of(model, path, *example) < 1e-6
    size = path.with_suffix(".weights").stat().st_size

    in_int8 = error_of(quantise(model), path, *example)
    assert 1e-4 < in_int8 < 0.03 and path.with_suffix(".weights").stat().st_size < size / 2
    assert operators(model).count("MatMul") == (seed == 0) and "Add" not in operators(model)

    undone = dequantise(load_model(path))
    assert error_of(undone, path, *example) < in_int8
    assert {node.domain for node in undone.graph.node} == {""}


def test_weights_that_experiments_share_are_read_and_never_overwritten(tmp_path):
    (model, x, expected), own, other = two_layers(1), tmp_path / "own", tmp_path / "other"
    save_model(model, own / NETWORK)
    other.mkdir()
    for path in own.iterdir():
        os.link(path, other / path.name)
    save_model(quantise(load_model(own / NETWORK)), own / NETWORK)
    np.testing.assert_allclose(Network(other / NETWORK)(x=x)["y"], expected, atol=1e-3)


@pytest.mark.parametrize(("in_int8", "chosen"), [(9, "int8"), (10.19, "int8"), (10.21, "fp32")])
def test_int8_is_kept_only_if_it_costs_under_a_fifth_of_a_point(tmp_path, in_int8, chosen):
    def is_int8():
        return "DynamicQuantizeMatMul" in operators(load_model(tmp_path / NETWORK))

    save_model(two_layers(1)[0], tmp_path / NETWORK)
    assert choose_precision(tmp_path, lambda: in_int8 if is_int8() else 10) == chosen
    assert is_int8() == (chosen == "int8")


def test_a_gpu_is_given_float_products_and_the_cpu_stands_in_only_if_allowed(tmp_path, monkeypatch):
    model, x, expected = two_layers(1)
    save_model(quantise(model), path := tmp_path / NETWORK)
    with pytest.raises(ChainlabError, match=r"built for the CPU alone.*onnxruntime-gpu"):
        Network(path, "cuda")

    real, asked = onnxruntime.InferenceSession, []

    def session(file, options, providers):
        asked.append((len(providers), "MatMul" in operators(load_model(file))))
        return real(file, options, providers[-1:])

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    np.testing.assert_allclose(Network(path, "auto")(x=x)["y"], expected, atol=5)
    assert asked == [(2, True), (1, False)]
    with pytest.raises(ChainlabError, match="finds no GPU"):
        Network(path, "cuda")
