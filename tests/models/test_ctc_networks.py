import pytest
import torch

from chainlab.config.ctc import CtcConfig
from chainlab.config.loading import load_config
from chainlab.errors import ChainlabError
from chainlab.models.ctc.network import CtcNetwork, spectra_for
from prerequisites import ROOT

CONFIGS = [
    *({"transformer": {"subsampling": factor, "layers": 2}} for factor in (2, 4, 8)),
    {"transformer": {"layers": 2, "convolution_module": True}},
    *(
        {"transformer": {"subsampling": factor, "front_channels": [2, 3, 4], **others}}
        for factor, others in [(2, {}), (4, {"attention_every": 0}), (8, {"attention_every": 2})]
    ),
    *({"network": "dfcnn", "dfcnn": {"lstm_layers": layers}} for layers in (0, 2)),
]


@pytest.mark.parametrize("settings", CONFIGS, ids=str)
def test_padding_never_changes_an_output(settings):
    torch.manual_seed(0)
    config = CtcConfig(**settings)
    spectra = spectra_for(config.network, 16000)
    network = CtcNetwork(config, spectra.dim, [()] * 5)
    samples, lengths = torch.randn(6, 9000), torch.tensor([9000, 8961, 5121, 5120, 1500, 1])
    network(*spectra(samples, lengths))  # so that batch norm would turn zeros into something else
    network.eval()

    features, frames = spectra(samples, lengths)
    rubbish = 50 * (torch.arange(features.shape[1]) >= frames[:, None])[..., None]
    together, counts = network(features + rubbish, frames)

    assert counts.tolist() == (frames / network.encoder.subsampling).ceil().tolist()
    for number, length in enumerate(lengths):
        own = spectra.of(samples[number, :length])
        alone, (count,) = network(own[None], torch.tensor([len(own)]))
        torch.testing.assert_close(together[number, :count], alone[0, :count], atol=1e-4, rtol=0)


def test_the_middle_output_is_that_of_the_lower_half_of_the_layers():
    whole, half = (
        CtcNetwork(CtcConfig(transformer={"layers": layers}), 80, [()] * 5).eval()
        for layers in (4, 2)
    )
    half.load_state_dict(whole.state_dict(), strict=False)
    given = torch.randn(2, 40, 80), torch.tensor([40, 23])

    middle, top, _ = whole.middle_and_top(*given)

    torch.testing.assert_close((middle, top), (half(*given)[0], whole(*given)[0]))


@pytest.mark.parametrize(
    ("every", "heard"), [(0, range(16, 25)), (2, range(40)), (3, range(16, 25))]
)
def test_without_attention_a_frame_hears_only_what_the_kernels_reach(every, heard):
    settings = {"layers": 2, "position_kernel": 5, "attention_every": every}
    network = CtcNetwork(CtcConfig(transformer=settings), 80, [()] * 5).eval()
    subsampled = []
    network.encoder.convolutions.register_forward_hook(lambda *call: subsampled.append(call[2][0]))

    output, _ = network(torch.randn(1, 160, 80), torch.tensor([160]))

    (gradient,) = torch.autograd.grad(output[0, 20, 0], subsampled)
    assert gradient[0].any(1).nonzero().flatten().tolist() == list(heard)


@pytest.mark.parametrize(
    ("setting", "message"),
    [("front_channels=[8]", "needs 2 numbers or more"), ("position_kernel=4", "odd number")],
)
def test_shapes_that_cannot_be_built_are_refused(setting, message):
    with pytest.raises(ChainlabError, match=message):
        load_config([], [f"ctc.transformer.{setting}"])


def test_the_convolution_that_can_hang_in_bfloat16_stays_in_float32():
    network, seen = CtcNetwork(CtcConfig(), 80, [()] * 5), {}
    layer = network.encoder.layers[0]
    for part in (layer.positions, layer.widen):
        part.register_forward_hook(lambda part, _, output: seen.update({part: output.dtype}))
    with torch.autocast("cpu"):
        network(torch.randn(1, 16, 80), torch.tensor([16]))
    assert seen == {layer.positions: torch.float32, layer.widen: torch.bfloat16}


@pytest.mark.parametrize(("network", "dim", "place"), [("dfcnn", 200, 25), ("transformer", 80, 28)])
def test_a_tone_shows_in_its_bin(network, dim, place):
    tone = torch.sin(2 * torch.pi * 1000 / 16000 * torch.arange(8000))
    features = spectra_for(network, 16000).of(torch.cat([0 * tone, tone]))
    assert features.shape == (100, dim) and abs(features[75].argmax() - place) <= 1


@pytest.mark.parametrize(
    ("files", "millions"),
    [(["korean/config.yaml", "korean/full_size.yaml"], 234), (["thchs30/config.yaml"], 3)],
)
@pytest.mark.slow
def test_the_full_size_networks(files, millions):
    config = load_config(ROOT / "egs" / name for name in files).ctc
    dim = spectra_for(config.network, 16000).dim
    with torch.device("meta"):
        network = CtcNetwork(config, dim, [()] * 73)
        output, _ = network(torch.zeros(2, 80, dim), torch.tensor([80, 40]))
    assert output.shape[::2] == (2, 73)
    assert round(sum(each.numel() for each in network.parameters()) / 1e6) == millions
