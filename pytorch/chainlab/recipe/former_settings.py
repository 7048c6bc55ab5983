"""Settings that were in a recipe's config.yaml before they moved to its defaults.

A work directory that is the recipe's own folder read them from that file, which an upgrade
replaces. It must keep them, or it would train again.
"""

from dataclasses import replace
from typing import Any

from chainlab.recipe.work_dir import Memory

# By recipe, and a key that came with the move: a work directory that does not remember it is older.
_FORMER: dict[tuple[str, str], dict[str, Any]] = {
    ("korean", "ctc.transformer.intermediate_weight"): {
        "features.speeds": [1.0],
        "spec_augment.band_masks": 1,
        "spec_augment.max_bands": 15,
        "train.epochs": 8,
        "train.minibatch_size": 16,
        "train.learning_rate": 0.003,
        "decode.checkpoint": "last",
    },
    ("an4_enhance", "ctc.transformer.intermediate_weight"): {
        "enhance.phases.wavenet.steps": 3000,
        "enhance.phases.postnet.steps": 300,
        "enhance.phases.adversarial.steps": 200,
    },
    ("an4_enhance", "enhance.wavenet.split_bands"): {"enhance.phases.wavenet.learning_rate": 0.002},
    ("mandarin_words", "train.long_eg_frames"): {
        "ctc.blank_warmup": 0.1,
        "train.epochs": 42,
        "train.minibatch_size": 16,
        "train.learning_rate": 0.003,
        "train.warmup_steps": 200,
        "decode.checkpoint": "last",
    },
}


def with_former_settings(memory: Memory) -> Memory:
    """From config.yaml, they prevailed over an encoder's defaults too."""
    former: dict[str, Any] = {}
    for (recipe, new_key), settings in _FORMER.items():
        if recipe == memory.recipe and new_key not in memory.defaults:
            former |= settings
    with_encoder = {key: former.get(key, value) for key, value in memory.encoder_defaults.items()}
    return replace(memory, defaults=memory.defaults | former, encoder_defaults=with_encoder)
