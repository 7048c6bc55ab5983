import numpy as np
import pytest
import torch

from chainlab.lang.lm.texts import Text
from chainlab.lang_building.neural_lm import Lstm, train_neural_lm
from chainlab.networks.session import Network
from chainlab.networks.storage import saved_temporarily
from chainlab.recognition.chain.neural_lm import NeuralLm
from chainlab.search.lattice import LATTICE_ARC, Lattice


@pytest.fixture(scope="module")
def lm(tmp_path_factory):
    """In its language, a sentence's last word agrees with the first."""
    draw, folder = np.random.default_rng(0), tmp_path_factory.mktemp("lm")
    sentences = [
        (f"t{end}", *draw.choice(["mu", "ri", "su"], 2), f"byl{end}") for end in "ao" * 800
    ]
    train_neural_lm([Text.of("text", sentences)], folder, lambda *_: None)
    return NeuralLm(folder)


def test_onnxruntime_computes_what_torch_does():
    network, tokens = Lstm(11).eval(), torch.randint(11, (9, 3))
    with saved_temporarily(network.as_onnx()) as path:
        found = Network(path)(tokens=tokens.numpy())["logs"]
    assert found == pytest.approx(network(tokens).detach().numpy(), abs=1e-4)


def test_a_cost_does_not_depend_on_the_other_sentences(lm):
    sentences = ["ta mu ri byla", "", "ta mu ri byla ž", "ta mu"]
    together = lm.costs(sentences)
    assert together == pytest.approx([lm.costs([each])[0] for each in sentences], abs=1e-3)
    assert together[0] + 3 < min(together[1:])


def test_it_mends_an_ending_that_the_lattice_gets_wrong(lm):
    texts = ["", "ta", "mu", "bylo", "byla"]
    arcs = [(0, 1, 1, 0), (1, 2, 2, 0), (2, 3, 2, 0), (3, 4, 3, 0), (3, 4, 4, 1)]
    lattice = Lattice(
        np.arange(5, dtype=np.int32),
        np.array([np.inf] * 4 + [0], np.float32),
        np.array([(a, b, 1, word, cost, cost) for a, b, word, cost in arcs], LATTICE_ARC),
    )
    rivals = lm.rivals(lattice, lambda labels: [texts[each] for each in labels])
    assert [rivals.texts[rivals.best(x)] for x in (0, 0.5)] == ["ta mu mu bylo", "ta mu mu byla"]
