"""`augment.noise_alone_share`: training utterances with no words."""

import numpy as np
import pytest
import soundfile

from chainlab.config.data import FeaturesConfig
from chainlab.config.loading import load_config
from chainlab.data.perturbation import perturb
from chainlab.data.waveforms import read_utterances
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Utterance, read_data_dir, write_data_dir

RATE = 8000


def test_noise_is_added_for_its_share_of_the_time(tmp_path):
    (tmp_path / "noise").mkdir()
    for name, seconds in {"speech.wav": 20, "noise/hiss.wav": 2}.items():
        soundfile.write(tmp_path / name, np.random.default_rng(0).random(seconds * RATE) / 4, RATE)
    speech = Utterance("a", "a", str(tmp_path / "speech.wav"), ("HELLO",), duration=20)
    write_data_dir(tmp_path / "clean", [speech])
    config = load_config(
        [], [f"augment.noise_dir={tmp_path}/noise", "augment.noise_alone_share=0.5"]
    )

    features = FeaturesConfig(sample_rate=RATE, speeds=[1], min_volume=1, max_volume=1)
    perturb(tmp_path / "clean", tmp_path / "data", features, config.augment)

    heard = dict(read_utterances(tmp_path / "data", RATE))
    wordless = [heard[each.id] for each in read_data_dir(tmp_path / "data") if not each.words]
    assert len(heard["a"]) == 20 * RATE and 10 <= sum(map(len, wordless)) / RATE < 13
    peaks = [samples.max() for samples in wordless]
    assert max(peaks) > 10 * min(peaks) > 0


def test_it_needs_noise():
    with pytest.raises(ChainlabError, match="name them in noise_dir"):
        load_config([], ["augment.noise_alone_share=0.1"])
