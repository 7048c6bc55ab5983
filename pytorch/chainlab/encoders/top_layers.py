"""The shape of a stored encoder's top layers, for a stored network that holds them."""

import json
from pathlib import Path
from typing import Any

from chainlab.encoders.store import CONFIG
from chainlab.features.encoder import Description


def top_shape(folder: Path, layers: int) -> dict[str, Any]:
    config = json.loads((folder / CONFIG).read_bytes())
    is_whisper = config["model_type"] == "whisper"
    return {
        "layers": layers,
        "dim": Description.read(folder).dim,
        "heads": config["encoder_attention_heads" if is_whisper else "num_attention_heads"],
        "feed_forward_dim": config["encoder_ffn_dim" if is_whisper else "intermediate_size"],
        "norm_first": is_whisper or config.get("do_stable_layer_norm", False),
    }
