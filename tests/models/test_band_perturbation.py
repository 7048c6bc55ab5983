import pytest
import torch

from chainlab.config.data import FeaturesConfig
from chainlab.config.training import SpecAugmentConfig
from chainlab.models.band_perturbation import perturb_bands
from chainlab.models.cepstra import cepstra_to_bands
from chainlab.models.spec_augment import mask_features
from chainlab.tasks.front_ends import front_end_for


def test_the_equaliser_gives_each_sequence_one_smooth_curve_of_the_set_size():
    torch.manual_seed(0)
    bands = torch.randn(2000, 3, 40)

    gains = perturb_bands(bands, SpecAugmentConfig(equaliser_db=3)) - bands

    decibels = 10 * gains.exp().log10()
    assert decibels.std(1).max() < 1e-4
    assert decibels.square().mean().sqrt() == pytest.approx(3, rel=0.05)
    assert decibels.diff(dim=2).std() < decibels.std() / 2


def test_a_warp_moves_a_formant_by_the_set_number_of_bands_and_does_not_blur_it():
    torch.manual_seed(0)
    places = torch.arange(40.0)
    formant = torch.exp(-(((places - 20) / 3) ** 2)).expand(2000, 1, 40)

    warped = perturb_bands(formant + 7, SpecAugmentConfig(frequency_warp=1))[:, 0] - 7

    shifts = warped @ places / warped.sum(1) - 20
    assert shifts.mean().abs() < 0.1
    assert shifts.std() == pytest.approx(1, rel=0.2)
    assert warped.amax(1).mean() > 0.985  # straight lines between the bands would give 0.97


@pytest.mark.parametrize("setting", ["frequency_warp", "equaliser_db"])
def test_each_reaches_the_bands_of_cepstra_without_any_masks(setting):
    config, to_bands = SpecAugmentConfig(**{setting: 2}), cepstra_to_bands(40)
    cepstra = torch.randn(3, 5, 40, dtype=torch.float64)
    torch.manual_seed(0)
    expected = perturb_bands(cepstra @ to_bands, config)

    torch.manual_seed(0)
    found = mask_features(cepstra, config, front_end_for(FeaturesConfig()))

    torch.testing.assert_close(found @ to_bands, expected)
