"""Where a bundle keeps Whisper's decoder, for a second pass."""

from dataclasses import dataclass

DECODER = "decoder"
"""Its folder, and its entry in the manifest."""
STEPS, MEMORY = f"{DECODER}/network.onnx", f"{DECODER}/memory.onnx"
PADDING, TOKENIZER = f"{DECODER}/padding.npz", f"{DECODER}/tokenizer.json"
FAVOURED = f"{DECODER}/favoured.txt"
"""The words that `adapt` has added. The decoder has not learnt them."""
TRAINED_FRAMES = 1500


@dataclass(frozen=True)
class DecoderShape:
    """What `bundle.json` says of the decoder."""

    prompt: list[int]
    """The tokens that ask for a transcript, in the model's language and without times."""
    end: int
    """The token that ends a transcript. Those above it are no text."""
    suppressed: list[int]
    """Tokens of notes and symbols, which are never spoken."""
    max_tokens: int
