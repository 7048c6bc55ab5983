"""The generator on audio of any length, and the mixtures that it learns from."""

import tracemalloc
from itertools import combinations, repeat

import numpy as np
import pytest
import soundfile
import torch

from chainlab.audio.rooms import change_drr, simulate_shoebox
from chainlab.config.loading import load_config
from chainlab.data.mixing import SETS, Mixer
from chainlab.enhancement.enhancer import CHUNK
from chainlab.errors import ChainlabError
from chainlab.models.enhance.discriminators import Discriminators
from chainlab.models.enhance.generator import Generator
from chainlab.scoring.quality import si_sdr
from chainlab.tasks.enhance.conversion import checkpoint_enhancer
from chainlab.tasks.enhance.losses import adversarial_loss, discriminator_loss
from chainlab.training.checkpoint import save_checkpoint
from prerequisites import ROOT


def small_config(hop, split_bands):
    shape = f"{{hop: {hop}, split_bands: {split_bands}, channels: 8, layers: 3}}"
    return load_config([], [f"enhance.wavenet={shape}"]).enhance


def save_enhancer(path, network, config, clean_snr=None):
    task = {"name": "enhance", "sample_rate": 16000, **config.model_dump(), "clean_snr": clean_snr}
    save_checkpoint(path, {"state_dict": network.state_dict(prefix="generator."), "task": task})


def random_enhancer(path, hop, split_bands=False):
    torch.manual_seed(0)
    config = small_config(hop, split_bands)
    network = Generator(config.wavenet, config.postnet)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    save_enhancer(path, network, config)
    return checkpoint_enhancer(path, "cpu"), network


@pytest.mark.parametrize("hop", [32, 64, 128, 256])
@pytest.mark.parametrize("length", [1, 511, 512])
def test_untrained_bands_change_nothing_up_to_the_last_sample(hop, length):
    config = small_config(hop, split_bands=True)
    noisy = 0.1 * torch.randn(2, length, generator=torch.Generator().manual_seed(0))
    enhanced = Generator(config.wavenet, config.postnet)(noisy)
    torch.testing.assert_close(enhanced, noisy, atol=1e-6, rtol=0)


@pytest.mark.parametrize(("hop", "split_bands"), [(1, False), (128, False), (256, True)])
@pytest.mark.parametrize("length", [1, 300, CHUNK, 3 * CHUNK + 77])
def test_chunks_leave_no_seams(tmp_path, hop, split_bands, length):
    enhancer, network = random_enhancer(tmp_path / "model.pt", hop, split_bands)
    noisy = np.random.default_rng(0).normal(0, 0.1, length).astype(np.float32)

    chunked = np.concatenate(list(enhancer.stream(np.array_split(noisy, 7))))

    whole = network(torch.from_numpy(noisy)[None])[0].detach().numpy()
    assert np.abs(whole - noisy).max() > 1e-3
    np.testing.assert_allclose(chunked, whole, atol=1e-5)


def low_pass_enhancer(path, stored, given=None):
    """It keeps what lies under 1.5 kHz, and removes the rest."""
    config = small_config(256, split_bands=True)
    network = Generator(config.wavenet, config.postnet)
    for layer in network.wavenet.last[1:]:
        layer.bias.data[::2] = -30
    save_enhancer(path, network, config, stored)
    return checkpoint_enhancer(path, "cpu", given)


def tone_and_whistle(snrs):
    times = np.arange(len(snrs)) / 16000
    tone, whistle = (0.1 * np.sin(2 * np.pi * pitch * times) for pitch in (500, 5000))
    return tone, (tone + whistle * 10 ** (-snrs / 20)).astype(np.float32)


@pytest.mark.parametrize(
    ("snr", "stored", "given", "left"),
    [
        (14, 20, None, 0),
        (17.5, 20, None, 0.5),
        (21, 20, None, 1),
        (21, 20, np.inf, 0),
        (21, None, None, 0),
        (21, None, 20, 1),
    ],
)
def test_faint_noise_is_left(tmp_path, snr, stored, given, left):
    tone, noisy = tone_and_whistle(np.full(32000, snr))
    (heard,) = low_pass_enhancer(tmp_path / "model.pt", stored, given).stream([noisy])
    assert (heard - tone).std() / (noisy - tone).std() == pytest.approx(left, abs=0.04)


def test_noise_that_comes_and_goes_is_removed_where_it_is(tmp_path, monkeypatch):
    enhancer = low_pass_enhancer(tmp_path / "model.pt", 20)
    tone, noisy = tone_and_whistle(np.repeat([30, 10, 30], CHUNK))

    heard = np.concatenate([*enhancer.stream(np.array_split(noisy, 7))])

    for end in (np.s_[: CHUNK // 2], np.s_[-CHUNK // 2 :]):
        assert np.array_equal(heard[end], noisy[end])
    assert si_sdr(tone[CHUNK + 16000 : -CHUNK - 16000], heard[CHUNK + 16000 : -CHUNK - 16000]) > 40
    monkeypatch.setattr("chainlab.enhancement.enhancer.CHUNK", len(noisy))
    np.testing.assert_allclose(heard, *enhancer.stream([noisy]), atol=1e-5)


def test_digital_silence_stays_silent(tmp_path):
    (heard,) = low_pass_enhancer(tmp_path / "model.pt", 20).stream([np.zeros(300, np.float32)])
    assert heard.tolist() == [0] * 300


@pytest.mark.slow
def test_memory_does_not_grow_with_the_audio(tmp_path):
    enhancer, _ = random_enhancer(tmp_path / "model.pt", 256)

    def peak_for(chunks):
        tracemalloc.start()
        length = sum(map(len, enhancer.stream(repeat(np.zeros(CHUNK, np.float32), chunks))))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert length == chunks * CHUNK
        return peak

    assert peak_for(30) < peak_for(5) + CHUNK


def test_the_full_size_networks():
    files = (ROOT / "egs/an4_enhance" / name for name in ("config.yaml", "full_size.yaml"))
    config = load_config(files).enhance
    generator = Generator(config.wavenet, config.postnet)
    assert [gate.dilation[1] for gate in generator.wavenet.gates] == [2**n for n in range(10)] * 2
    assert generator.context == 1 + 2 * 1023 + 12 * 15
    enhanced = generator(torch.randn(1, 1024))
    scores = [each[-1] for each in Discriminators(config.discriminator_channels, 16000)(enhanced)]
    assert [each.shape[2] for each in scores] == [80, 4, 2, 1]


def test_no_noise_or_room_is_in_two_sets_and_the_snr_is_as_asked(tmp_path):
    generator = np.random.default_rng(0)
    for number in range(7):
        soundfile.write(tmp_path / f"{number}.wav", generator.normal(0, 0.1, 4000), 16000)
    settings = ["task=enhance", f"augment.noise_dir={tmp_path}", "augment={min_snr: 7, max_snr: 7}"]
    for rooms in ([], [f"augment.room_dir={tmp_path}"]):
        mixers = [Mixer(load_config([], settings + rooms), name) for name in SETS]
        for one, other in combinations(mixers, 2):
            assert one.noises and one.rooms and other.noises and other.rooms
            assert not {*one.noises} & {*other.noises} and not {*one.rooms} & {*other.rooms}
    speech = np.sin(np.arange(16000) / 7)
    assert si_sdr(speech, 3 * mixers[0].mix(speech, generator, False)) == pytest.approx(7, abs=0.5)
    with pytest.raises(ChainlabError, match=r"augment\.noise_dir=DIR"):
        Mixer(load_config([], ["task=enhance"]), "train")


@pytest.mark.slow
def test_the_direct_to_reverberant_ratio_can_be_raised():
    response = simulate_shoebox(16000, np.random.default_rng(0))
    end = np.abs(response).argmax() + 40

    def ratio(response):
        return 10 * np.log10(np.square(response[:end]).sum() / np.square(response[end:]).sum())

    assert ratio(change_drr(response, 6, 16000)) == pytest.approx(ratio(response) + 6, abs=0.01)


def test_the_silence_that_pads_a_noise_is_not_taken_for_noise(tmp_path):
    generator = np.random.default_rng(0)
    for number in range(3):
        padded = np.r_[generator.normal(0, 0.1, 2000), np.zeros(60000)]
        soundfile.write(tmp_path / f"{number}.wav", padded, 16000)
    mixer = Mixer(load_config([], [f"augment={{noise_dir: {tmp_path}, max_snr: 5}}"]), "dev")
    speech = generator.normal(0, 0.1, 4000)
    ratios = [si_sdr(speech, mixer.mix(speech, generator, False)) for _ in range(10)]
    assert ratios == pytest.approx([5] * 10, abs=0.5)


def test_the_hinges():
    def scores(*values):
        return [[torch.tensor(values)]]

    assert discriminator_loss(scores(-2.0, 0.5), scores(3.0, 0.0)) == 0.75 + 0.5
    assert adversarial_loss(scores(-2.0, 1.5)) == 1.5


@pytest.mark.slow
def test_a_model_with_an_encoder_hears_the_audio_as_it_is(chainlab, shared, tmp_path):
    random_enhancer(tmp_path / "enhancer.pt", 64)
    clip = min((shared / "corpora/an4/wav").rglob("cen*.flac"))
    plain = chainlab("transcribe", "english", clip, "--format=json")
    told = chainlab(
        "transcribe", "english", clip, "--format=json", "--enhancer", tmp_path / "enhancer.pt"
    )
    assert told.out == plain.out and "the enhancer is not used" in told.err
