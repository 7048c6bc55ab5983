"""The noises that an enhancer hears, and those that it is kept from."""

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.audio.synthetic_noise import MAKERS
from chainlab.config.enhance import PhaseConfig
from chainlab.config.loading import load_config
from chainlab.data.mixing import SETS, Mixer
from chainlab.kaldi.tables import write_table
from chainlab.scoring.quality import si_sdr
from chainlab.tasks.enhance.crops import Crops

RATE = 8000
PHASE = PhaseConfig(minibatch_size=4, reverb_share=0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, generator = tmp_path_factory.mktemp("sounds"), np.random.default_rng(0)
    for name in (f"noise/{kind}/{kind}{number}.wav" for kind in "abcde" for number in range(3)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, generator.normal(0, 0.1, RATE), RATE)
    pitches = generator.uniform(0.1, 0.5, 100).repeat(RATE // 10)
    soundfile.write(folder / "speech.wav", np.sin(pitches.cumsum()) / 4, RATE)
    write_table(folder / "data/wav.scp", {"speech": folder / "speech.wav"})
    return folder


def config_for(noises, *assignments):
    common = ["task=enhance", f"features.sample_rate={RATE}", "enhance.crop_seconds=0.5"]
    return load_config([], [*common, f"augment.noise_dir={noises}", *assignments])


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.sampled_from(MAKERS), st.integers(4000, 20000), st.sampled_from([8000, 48000]), st.data())
def test_a_synthetic_noise_is_finite_audible_and_of_the_length_asked(make, length, rate, data):
    generator = np.random.default_rng(data.draw(st.integers(0, 1000)))
    noise = make(np.arange(length) / rate, generator)
    assert len(noise) == length and np.isfinite(noise).all() and noise.std() > 0


def test_each_kind_of_noise_is_in_one_set(folder):
    config = config_for(folder / "noise", "enhance.hold_out=kinds")
    kinds = [{path.split("/")[-2] for path in Mixer(config, name).noises} for name in SETS]
    assert list(map(len, kinds)) == [3, 1, 1] and len(set.union(*kinds)) == 5


def test_the_files_of_a_single_kind_are_shared_out(folder):
    config = config_for(folder / "noise/a", "enhance.hold_out=kinds")
    assert [len(Mixer(config, name).noises) for name in SETS] == [1, 1, 1]


@pytest.mark.parametrize("share", ["synthetic", "babble", "quiet", "damage"])
def test_wider_noise_reaches_training_alone(folder, share):
    def batch(name, *assignments):
        config = config_for(folder / "noise", "augment={min_snr: 10, max_snr: 10}", *assignments)
        return Crops([folder / "data"], config, name).batch(PHASE, 0)

    wider = f"enhance.{share}_share=1"
    clean, noisy = (each.numpy() for each in vars(batch("train", wider)).values())
    ratio = np.mean([si_sdr(*pair) for pair in zip(clean, noisy, strict=True)])

    assert not np.array_equal(noisy[0], batch("train").noisy[0])
    assert batch("dev", wider).noisy.equal(batch("dev").noisy)
    assert ratio > 15 if share == "quiet" else 5 < ratio < 15


def test_a_share_of_the_training_crops_is_left_clean(folder):
    def untouched(name):
        config = config_for(folder / "noise", "enhance.clean_share=0.25")
        batch = Crops([folder / "data"], config, name).batch(PhaseConfig(minibatch_size=60), 0)
        return int((batch.clean == batch.noisy).all(1).sum())

    assert 8 <= untouched("train") <= 22 and untouched("dev") == 0
