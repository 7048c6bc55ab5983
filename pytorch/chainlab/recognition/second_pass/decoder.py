"""Whisper's decoder, run over the tokens that might follow from an utterance's frames."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from chainlab.bundle.decoder import (
    DECODER,
    MEMORY,
    PADDING,
    STEPS,
    TOKENIZER,
    TRAINED_FRAMES,
    DecoderShape,
)
from chainlab.bundle.manifest import Bundle
from chainlab.features.front_end import Frames
from chainlab.networks.session import Network

ROOT = -1
"""The parent of a tree's first token."""
_NEVER = -1e4


class WhisperDecoder:
    """It holds no state of an utterance, so threads may share it."""

    def __init__(self, bundle: Bundle, device: str) -> None:
        self.shape = bundle.section(DECODER, DecoderShape)
        self.steps = Network(bundle.file(STEPS), device)
        self._memory = Network(bundle.file(MEMORY), device)
        with np.load(bundle.file(PADDING), allow_pickle=False) as padding:
            self._silence, self._kinds = padding["frames"], padding["kinds"]
        self._tokenizer = Tokenizer.from_file(str(bundle.file(TOKENIZER)))
        self._tokenizer.encode_special_tokens = True  # a hotword stays text

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def listen(self, frames: Frames) -> "TokenTree":
        """`frames` end with the output of the encoder's top layer.

        The decoder has only ever seen 30 s, and knows that speech is over by the silence after
        it. A few stored frames stand for that silence, each with the weight of those like it.
        """
        own = frames[:, -self._silence.shape[1] :]
        lacking = max(0, TRAINED_FRAMES - len(own))
        kinds, counts = np.unique(self._kinds[::-1][:lacking], return_counts=True)
        padding, bias = self._silence[kinds], np.append(np.zeros(len(own)), np.log(counts))
        memory = self._memory(frames=np.concatenate([own, padding], dtype=np.float32)[None])
        return TokenTree(self, memory | {"frame_bias": bias.astype(np.float32)})


class TokenTree:
    """The tokens that the decoder has read for one utterance. Each sees only its ancestors.

    So several continuations of a text are scored in one step, and one that is given up is simply
    never continued.
    """

    def __init__(self, decoder: WhisperDecoder, heard: dict[str, Frames]) -> None:
        self._steps, self._shape, self._heard = decoder.steps, decoder.shape, heard
        self._past = {
            name: np.zeros([size if isinstance(size, int) else 0 for size in shape], np.float32)
            for name, shape in self._steps.inputs.items()
            if name.startswith(("token_keys", "token_values"))
        }
        self._lineages: list[list[int]] = []

    def __len__(self) -> int:
        """The number that the next token will have."""
        return len(self._lineages)

    def logits(self, branches: Sequence[tuple[int, Sequence[int]]]) -> Frames:
        """Add each branch's tokens after its parent. Return the logits of what follows each."""
        first = len(self)
        for parent, tokens in branches:
            lineage = [] if parent == ROOT else self._lineages[parent]
            for _ in tokens:
                self._lineages.append(lineage := [*lineage, len(self)])
        new = self._lineages[first:]
        mask = np.full((len(new), len(self)), _NEVER, np.float32)
        for row, lineage in zip(mask, new, strict=True):
            row[lineage] = 0
        positions = [min(len(lineage), self._shape.max_tokens) - 1 for lineage in new]
        found = self._steps(
            tokens=np.array([[token for _, tokens in branches for token in tokens]]),
            positions=np.array([positions]),
            token_mask=mask,
            **self._heard,
            **self._past,
        )
        self._past = {name: found[f"next_{name}"] for name in self._past}
        logits: Frames = found["logits"][0]
        return logits

    def text_logits(self, branches: Sequence[tuple[int, Sequence[int]]]) -> Frames:
        """As `logits`, of only the tokens that a transcript may have."""
        logits = self.logits(branches)[:, : self._shape.end + 1]
        logits[:, self._shape.suppressed] = _NEVER
        return logits


def log_softmax(logits: Frames) -> NDArray[np.float32]:
    shifted = logits - logits.max(-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))
