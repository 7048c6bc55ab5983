"""The shape and weights of a stored encoder's top layers, in one form for both families."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chainlab.encoders.store import CONFIG, WEIGHTS
from chainlab.features.encoder import Description

if TYPE_CHECKING:
    from torch import Tensor

# Our name for each part of a layer, then Whisper's and wav2vec 2.0's.
_PARTS = {
    "query": ("self_attn.q_proj", "attention.q_proj"),
    "key": ("self_attn.k_proj", "attention.k_proj"),
    "value": ("self_attn.v_proj", "attention.v_proj"),
    "output": ("self_attn.out_proj", "attention.out_proj"),
    "widen": ("fc1", "feed_forward.intermediate_dense"),
    "narrow": ("fc2", "feed_forward.output_dense"),
    "attention_norm": ("self_attn_layer_norm", "layer_norm"),
    "feed_forward_norm": ("final_layer_norm", "final_layer_norm"),
}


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


def top_weights(folder: Path, layers: int) -> dict[str, "Tensor"]:
    """By names such as `0.query.weight`, where 0 is the lowest of them."""
    from safetensors.torch import load_file

    stored, first = load_file(folder / WEIGHTS), Description.read(folder).layers - layers
    return {
        f"{number}.{ours}.{kind}": stored[name]
        for number in range(layers)
        for ours, theirs in _PARTS.items()
        for kind in ("weight", "bias")
        for stack, part in zip(("layers", "encoder.layers"), theirs, strict=True)
        if (name := f"{stack}.{first + number}.{part}.{kind}") in stored
    }
