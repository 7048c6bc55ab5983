import numpy as np
import pytest
import soundfile

from chainlab.audio.distortion import (
    add_noise,
    random_stretch,
    reverberate,
    simulate_room,
    without_silence,
)
from chainlab.audio.reading import read_samples
from chainlab.audio.source import AudioSource, Distortion
from chainlab.config.data import AugmentConfig
from chainlab.data.augmentation import augment
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Utterance


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def decibels(signal):
    return 10 * np.log10(np.mean(signal**2))


def test_noise_is_added_at_the_ratio_asked_for(generator):
    speech, noise = generator.normal(size=9000), 7 * generator.normal(size=800)
    added = add_noise(speech, random_stretch(noise, len(speech), generator), 12) - speech
    assert decibels(speech) - decibels(added) == pytest.approx(12)
    assert np.array_equal(add_noise(speech, np.zeros_like(speech), 12), speech)


def test_a_room_keeps_the_timing_and_level_and_decays_as_asked(generator):
    click = np.zeros(16000)
    click[1000] = 1
    delayed = np.concatenate([np.zeros(300), simulate_room(0.6, 16000, generator)])

    heard = reverberate(click, delayed)

    assert (len(heard), np.abs(heard).argmax()) == (16000, 1000)
    np.testing.assert_allclose(reverberate(click, -delayed), heard)
    assert decibels(heard) == pytest.approx(decibels(click))
    assert decibels(heard[1100:2100]) - decibels(heard[5900:6900]) == pytest.approx(30, abs=1.5)


def test_the_shares_of_recordings_that_are_augmented(tmp_path):
    clean = [Utterance(f"u{n}", "s", f"/{n}.wav", ("A",)) for n in range(1000)]
    config = AugmentConfig(noise_dir=tmp_path, noise_share=0.5, reverb_share=0.2)
    with pytest.raises(ChainlabError, match="holds no audio"):
        augment(clean, config, 8000)
    soundfile.write(tmp_path / "hum.wav", np.ones(10) / 2, 8000)

    changes = [AudioSource.parse(each.audio).distortion for each in augment(clean, config, 8000)]

    assert sum(bool(each and each.noise) for each in changes) == pytest.approx(500, abs=50)
    assert sum(bool(each and each.room) for each in changes) == pytest.approx(200, abs=50)
    assert list(augment(clean, AugmentConfig(), 8000)) == clean
    ratios = [each.snr for each in changes if each]
    assert (min(ratios), max(ratios)) == pytest.approx((config.min_snr, config.max_snr), abs=0.3)


def test_stretches_of_noise_start_anywhere_and_skip_padding(generator):
    noise = without_silence(np.r_[np.zeros(512), np.arange(1.0, 257), np.zeros(512)])
    assert noise.tolist() == list(range(1, 257))
    assert len({random_stretch(noise, 1, generator)[0] for _ in range(50)}) > 40


def test_an_augmented_entry_is_heard_with_its_noise(tmp_path, generator):
    for name in ("speech.wav", "noise.wav"):
        soundfile.write(tmp_path / name, generator.normal(0, 0.1, 8000), 8000)
    noise = Distortion("", str(tmp_path / "noise.wav"), snr=12, seed=0)
    entry = AudioSource(str(tmp_path / "speech.wav"), 8000, distortion=noise).entry()

    heard = read_samples(AudioSource.parse(entry), 8000) / 2**15

    speech = soundfile.read(tmp_path / "speech.wav")[0]
    assert decibels(speech) - decibels(heard - speech) == pytest.approx(12, abs=0.01)


@pytest.mark.parametrize("channel", [None, 0])
def test_a_telephone_keeps_only_its_band(tmp_path, generator, channel):
    soundfile.write(tmp_path / "a.wav", generator.normal(0, 0.1, 16000), 16000)
    plain = AudioSource(str(tmp_path / "a.wav"), 16000, channel=channel)
    clean = [Utterance("u", "s", plain.entry(), ("A",))]

    (changed,) = augment(clean, AugmentConfig(telephone_share=1), 16000)

    source = AudioSource.parse(changed.audio)
    before, after = (abs(np.fft.rfft(read_samples(each, 16000))) for each in (plain, source))
    assert source.channel == channel
    assert decibels(after[400:3300]) == pytest.approx(decibels(before[400:3300]), abs=0.1)
    assert decibels(after[4100:]) < decibels(before[4100:]) - 30
