"""Reads an encoder's weights with `transformers`, which knows each family's formats."""

from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.whisper.modeling_whisper import WhisperEncoder


def load_pretrained(folder: Path, layers: int | None = None) -> tuple[Any, list[str]]:
    """The first `layers` of the encoder, and the weights that are lacking. Runs no stored code."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    options: dict[str, Any] = {"dtype": torch.float32, "weights_only": True}
    if config.model_type == "whisper":
        config.encoder_layers = layers or config.encoder_layers
        kind, options["key_mapping"] = WhisperEncoder, {r"^(model\.)?encoder\.": ""}
    else:
        config.num_hidden_layers = layers or config.num_hidden_layers
        config.mask_time_prob = config.mask_feature_prob = 0  # then it has no weight for masks
        kind, options["trust_remote_code"] = transformers.AutoModel, False
    model, found = kind.from_pretrained(folder, config=config, output_loading_info=True, **options)
    return model, sorted(found["missing_keys"])
