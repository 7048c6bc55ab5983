"""Defaults for a small network on a pretrained encoder, which has done most of the work."""

from collections.abc import Mapping
from typing import Any

from chainlab.tasks.chain.sizing import epochs_for

_MIN_EPOCHS = 4
_HOURS_FOR_ONE_SPEED, _HOURS_FOR_FEW_EPOCHS = 0.75, 3


def settings_with_encoder(defaults: Mapping[str, Any], hours: float) -> dict[str, Any]:
    """What an encoder changes in the `defaults` for so many `hours` of speech; 0 if not known."""
    epochs = epochs_for(hours) if hours else defaults.get("train.epochs", 0)
    # Further epochs make up for the missing speeds, at a fraction of their cost.
    epoch_share = 1.2 if _HOURS_FOR_ONE_SPEED <= hours < _HOURS_FOR_FEW_EPOCHS else 0.75
    return {
        # Each speed is another pass of the encoder, which is most of the cost.
        **({"features.speeds": [1.0]} if hours >= _HOURS_FOR_ONE_SPEED else {}),
        # This model hears well enough that rare words are seldom found where they are not.
        **({"lm.whole_dictionary": True} if defaults.get("lm.common_words") else {}),
        "ivectors.dim": 0,
        "egs.copy_frames": False,
        "encoder.outputs": 2,
        "encoder.precision": "int8",
        "decode.second_pass": True,
        "model.network": "tdnnf",
        "model.input": "batch_norm",
        "model.input_frames": 1,
        "model.hidden_dim": 256,
        "model.bottleneck_dim": 64,
        "model.prefinal_dim": 128,
        "model.kernel_sizes": [3, 3, 3],
        "model.subsampling_factors": [1, 2, 1],
        # An encoder's frames are so telling that a network soon learns them by heart.
        "model.dropout_schedule": "0.5",
        "spec_augment.band_masks": 48,
        "spec_augment.max_bands": 24,
        "spec_augment.time_masks_per_second": 4,
        "spec_augment.max_frames": 8,
        "spec_augment.frequency_warp": 0,
        "spec_augment.equaliser_db": 0,
        "train.epochs": max(_MIN_EPOCHS, int(epochs * epoch_share)),
        "train.optimiser": "muon",
        "train.learning_rate": 0.005,
        "train.precision": "auto",
    }
