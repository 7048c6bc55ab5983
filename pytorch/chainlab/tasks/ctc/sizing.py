"""Defaults for a CTC model of the user's own corpus. docs/ctc.md tabulates them."""

from collections.abc import Mapping
from typing import Any

_SMALL_HOURS, _LARGE_HOURS = 2, 30
_SECONDS_IN_A_MINIBATCH = 100


def settings_for(hours: float, typical_seconds: float) -> dict[str, Any]:
    is_large = hours >= _LARGE_HOURS
    width, layers = (256, 12) if is_large else (128, 8) if hours < _SMALL_HOURS else (160, 10)
    # Some minutes of speech would give too few steps to get past the warm-up.
    minibatch_seconds = _SECONDS_IN_A_MINIBATCH * min(hours, 1)
    return {
        "lm.order": 6,  # of units, so about a word
        # Warping and stretching stand in for other speeds, and differ in every epoch.
        "features.speeds": [1.0],
        "ctc.time_stretch": 0.15,
        "spec_augment.frequency_warp": 2,
        "spec_augment.band_masks": 2,
        "spec_augment.max_bands": 12,
        "spec_augment.time_masks_per_second": 1,
        "ctc.transformer.hidden_dim": width,
        "ctc.transformer.feed_forward_dim": width * 8 // 3 // 64 * 64,
        "ctc.transformer.layers": layers,
        "ctc.transformer.front_channels": [16, 32, 32],
        # On a few hours, the time that attention takes is better spent on more epochs.
        "ctc.transformer.attention_every": 2 if is_large else 0,
        "ctc.transformer.position_kernel": 5,
        "ctc.transformer.convolution_module": True,
        "ctc.transformer.intermediate_weight": 0.3 if is_large else 0,
        "ctc.transformer.dropout": 0.15,
        "train.epochs": max(15, min(round(106 * hours**-0.5), 80)),
        "train.minibatch_seconds": round(max(minibatch_seconds, 4 * typical_seconds), 1),
        "train.optimiser": "muon",
        "train.learning_rate": 0.008,
        "train.precision": "auto",
        "train.average_last": 4,
        "decode.checkpoint": "averaged",
    }


def settings_with_encoder(defaults: Mapping[str, Any]) -> dict[str, Any]:
    """A small network, with output frames of 40 ms as before. `defaults` are those without it."""
    is_muon = defaults.get("train.optimiser") == "muon"
    return ({"train.learning_rate": 0.01} if is_muon else {}) | {
        "encoder.precision": "int8",
        "ctc.transformer.layers": 4,
        "ctc.transformer.front_channels": [],
        "ctc.transformer.subsampling": 2,
        "ctc.transformer.intermediate_weight": 0,
        "spec_augment.band_masks": 4,
        "spec_augment.max_bands": 24,
        "spec_augment.max_frames": 4,
        "spec_augment.frequency_warp": 0,
        "spec_augment.equaliser_db": 0,
        "train.epochs": max(4, defaults.get("train.epochs", 0) * 2 // 5),
    }
