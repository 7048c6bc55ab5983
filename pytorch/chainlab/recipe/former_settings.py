"""Settings that were in a recipe's config.yaml before they moved to its defaults.

A work directory that is the recipe's own folder read them from that file, which an upgrade
replaces. It must keep them, or it would train again.
"""

from dataclasses import replace
from typing import Any

from chainlab.recipe.work_dir import Memory

_NEW_AT_THE_MOVE = {
    "korean": "ctc.transformer.intermediate_weight",
    "an4_enhance": "ctc.transformer.intermediate_weight",
    "mandarin_words": "train.long_eg_frames",
}
"""A work directory that does not remember this key is from before its recipe's move."""
_FORMER: dict[str, dict[str, Any]] = {
    "korean": {
        "features.speeds": [1.0],
        "spec_augment.band_masks": 1,
        "spec_augment.max_bands": 15,
        "train.epochs": 8,
        "train.minibatch_size": 16,
        "train.learning_rate": 0.003,
        "decode.checkpoint": "last",
    },
    "an4_enhance": {
        "enhance.phases.wavenet.steps": 3000,
        "enhance.phases.postnet.steps": 300,
        "enhance.phases.adversarial.steps": 200,
    },
    "mandarin_words": {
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
    is_older = _NEW_AT_THE_MOVE.get(memory.recipe) not in memory.defaults
    former = _FORMER.get(memory.recipe, {}) if is_older else {}
    with_encoder = {key: former.get(key, value) for key, value in memory.encoder_defaults.items()}
    return replace(memory, defaults=memory.defaults | former, encoder_defaults=with_encoder)
