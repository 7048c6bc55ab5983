import numpy as np
import pytest
import soundfile
import torch

from chainlab.config.training import SpecAugmentConfig
from chainlab.features.log_mel import LogMel
from chainlab.features.mfcc import Mfcc
from chainlab.kaldi.archive import read_matrices
from chainlab.models.cepstra import cepstra_to_bands
from chainlab.models.spec_augment import mask_features
from jobs.processes import succeed

MFCC = Mfcc.create(16000, 40, 10)


def test_the_bands_are_kaldis_log_mel_energies(tmp_path, kaldi):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.1, 4000), 16000)

    def compute(kind, *options):
        common = ("--dither=0", "--use-energy=false", "--num-mel-bins=40", "scp:echo a a.wav |")
        succeed([f"compute-{kind}-feats", *options, *common, "ark:out"], cwd=tmp_path)
        with (tmp_path / "out").open("rb") as stream:
            return dict(read_matrices(stream, kind))["a"]

    bands = compute("mfcc", "--num-ceps=40") @ cepstra_to_bands(40).numpy()
    np.testing.assert_allclose(bands, compute("fbank"), atol=1e-3)


@pytest.mark.parametrize(
    ("config", "whole_axis", "share"),
    [
        (SpecAugmentConfig(band_masks=0.5, max_bands=8), 1, 0.5 * 4 / 40),
        (SpecAugmentConfig(time_masks_per_second=1, max_frames=10), 2, 5 / 100),
    ],
)
def test_whole_bands_or_frames_give_way_to_the_mean(config, whole_axis, share):
    torch.manual_seed(0)
    cepstra = torch.randn(500, 150, 40, dtype=torch.float64)

    before, after = (
        each @ cepstra_to_bands(40) for each in (cepstra, mask_features(cepstra, config, MFCC))
    )

    masked = (after - before).abs() > 1e-12
    assert masked.any(whole_axis).equal(masked.all(whole_axis))
    assert masked.float().mean() == pytest.approx(share, rel=0.15)
    torch.testing.assert_close(after[masked], before.mean(1, keepdim=True).expand_as(after)[masked])


def test_bands_are_masked_as_they_are_and_seconds_are_the_front_ends():
    torch.manual_seed(0)
    bands, front_end = torch.randn(500, 150, 24), LogMel(16000, 24, frame_shift_ms=20)
    config = SpecAugmentConfig(band_masks=1, max_bands=2, time_masks_per_second=1, max_frames=4)

    masked = mask_features(bands, config, front_end) != bands

    assert masked.all(2).float().mean() == pytest.approx(2 / 50, rel=0.15)
    assert masked.all(1).float().mean() == pytest.approx(1 / 24, rel=0.15)
