"""Whisper's decoder as two graphs: one reads an utterance's frames, the other its tokens."""

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto

from chainlab.networks.builder import GraphBuilder, Value
from chainlab.networks.whisper_encoder import Layer, Weights


def whisper_memory(weights: Weights, heads: int, layers: int) -> ModelProto:
    """From the encoder's `frames` to the keys and values that each layer attends to."""
    graph, dim = GraphBuilder(), weights["embed_tokens.weight"].shape[1]
    frames = graph.input("frames", [1, "frames", dim])
    for number in range(layers):
        layer = Layer(weights, f"layers.{number}.", heads)
        found = layer.keys_and_values(frames, "encoder_attn")
        for value, (name, shape) in zip(found, _shapes(heads, dim, "frames"), strict=True):
            graph.output(f"frame_{name}_{number}", value, shape)
    return graph.model()


def whisper_decoder(weights: Weights, heads: int, layers: int) -> ModelProto:
    """From `tokens` at `positions` to the `logits` of what follows each.

    `token_mask` is added to their attention to the past tokens and themselves, and `frame_bias` to
    their attention to the frames. Each `token_*` input comes back as `next_token_*`, with the new
    tokens added.
    """
    graph, table = GraphBuilder(), weights["embed_tokens.weight"]
    dim = table.shape[1]
    tokens, positions = (
        graph.input(name, [1, "new"], np.int64) for name in ("tokens", "positions")
    )
    mask, bias = graph.input("token_mask", ["new", "all"]), graph.input("frame_bias", ["frames"])
    hidden = _embedded(tokens, table)
    hidden += graph.add("Gather", weights["embed_positions.weight"], positions)
    for number in range(layers):
        layer, attended = Layer(weights, f"layers.{number}.", heads), []
        normal = layer.norm(hidden, "self_attn_layer_norm")
        new = layer.keys_and_values(normal, "self_attn")
        for value, (kind, shape) in zip(new, _shapes(heads, dim, "past"), strict=True):
            name, axis = f"token_{kind}_{number}", shape.index("past")
            attended.append(graph.concatenate([graph.input(name, shape), value], axis))
            graph.output(f"next_{name}", attended[-1], [*shape[:axis], "all", *shape[axis + 1 :]])
        hidden += layer.attend(normal, attended[0], attended[1], "self_attn", mask)
        keys, values = (
            graph.input(f"frame_{kind}_{number}", shape)
            for kind, shape in _shapes(heads, dim, "frames")
        )
        normal = layer.norm(hidden, "encoder_attn_layer_norm")
        hidden += layer.attend(normal, keys, values, "encoder_attn", bias)
        hidden += layer.feed_forward(hidden)
    logits = Layer(weights, "", heads).norm(hidden, "layer_norm").linear(table)
    graph.output("logits", logits, [1, "new", len(table)])
    return graph.model()


def _shapes(heads: int, dim: int, time: str) -> list[tuple[str, list[int | str]]]:
    return [("keys", [1, heads, dim // heads, time]), ("values", [1, heads, time, dim // heads])]


def _embedded(tokens: Value, table: NDArray[np.floating]) -> Value:
    """The table is half of all the weights, so it is stored in bytes, with a scale for each row."""
    scales = (np.abs(table).max(1, keepdims=True) / 127).clip(min=1e-12)
    rows = tokens.graph.add("Gather", np.round(table / scales).astype(np.int8), tokens)
    row_scales = tokens.graph.add("Gather", scales, tokens)
    return rows.then("CastLike", row_scales) * row_scales
