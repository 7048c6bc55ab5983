"""The decoder's own transcript of an utterance: greedy search, with the first pass as a draft."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from chainlab.features.front_end import Frames
from chainlab.recognition.second_pass.decoder import ROOT, TokenTree, WhisperDecoder, log_softmax
from chainlab.recognition.second_pass.spelling import ends_sentence
from chainlab.text.normalisation import Normaliser

_DRAFT_TOKENS = 7
_SPARE_TOKENS, _SLACK_WORDS, _MAX_REFUSED_ENDS = 12, 3, 2
_END_BONUS = 3.0
"""For the end token, once the draft is used up. Whisper often repeats a last word."""
_SEARCHED_PLACES = (0, 1, 2, -1, 3, -2, 4, 5)
"""Where a word is sought in the draft, from where it was expected."""


class Step(NamedTuple):
    """A place in the transcript, and the token that the decoder put there."""

    token: int
    parent: int
    """In the tree: the token before it."""
    logs: Frames
    """The log probability here of every token."""


@dataclass
class ProposedWord:
    """A word as it is written, with its punctuation. `$3 million` is one, as it is said as one."""

    text: str
    steps: range
    spoken: list[str] = field(default_factory=list)
    chance: float = 1.0
    """The decoder's probability of its tokens that have letters or digits."""


def propose(
    decoder: WhisperDecoder, tree: TokenTree, draft: Sequence[str], *, follows_draft: bool = True
) -> list[Step]:
    """Greedy search, up to and with the end token. The `draft` saves steps, and limits a loop.

    Whisper's two bad habits are to stop early, and to go on when speech has stopped. If it
    `follows_draft`, it may not end far from where the draft does.
    """
    shape, guesses = decoder.shape, _Draft(decoder, draft)
    limit = min(2 * guesses.length + _SPARE_TOKENS, shape.max_tokens - len(shape.prompt))
    steps: list[Step] = []
    parent, settled, refusals = ROOT, shape.prompt, _MAX_REFUSED_ENDS * follows_draft
    while True:
        guessed = guesses.next_tokens()
        first = len(tree) + len(settled) - 1
        logits = tree.text_logits([(parent, [*settled, *guessed])])[len(settled) - 1 :]
        for parent, (row, guess) in enumerate(zip(logits, [*guessed, None], strict=True), first):
            if follows_draft and guesses.words_left <= 0:
                row[shape.end] += _END_BONUS
            token = int(row.argmax())
            if len(steps) >= limit or (follows_draft and guesses.words_left < -_SLACK_WORDS):
                token = shape.end
            elif token == shape.end and refusals and guesses.words_left >= _SLACK_WORDS:
                token, refusals = int(row[: shape.end].argmax()), refusals - 1
            steps.append(Step(token, parent, log_softmax(row)))
            if token == shape.end:
                return steps
            guesses.follow(token)
            if token != guess:
                break
        settled = [token]


def proposed_words(
    decoder: WhisperDecoder, steps: Sequence[Step], normalise: Normaliser
) -> list[ProposedWord]:
    """Each has at least one spoken word. A sign that stands alone joins its neighbour."""
    tokens = [step.token for step in steps[:-1]]
    starts = [n for n, each in enumerate(tokens) if not n or decoder.decode([each])[:1].isspace()]
    spans = list(map(range, starts, [*starts[1:], len(tokens)]))
    texts = [decoder.decode(tokens[span.start : span.stop]) for span in spans]
    spoken = normalise.with_spans("".join(texts))[::-1]
    words: list[ProposedWord] = []
    reach = 0  # of the written form of the latest spoken word
    for text, span, end in zip(texts, spans, accumulate(map(len, texts)), strict=True):
        has_word = bool(spoken) and spoken[-1].start < end
        if not words or (has_word and words[-1].spoken and reach <= end - len(text)):
            words.append(ProposedWord("", span))
        word = words[-1]
        word.text, word.steps = word.text + text, range(word.steps.start, span.stop)
        while spoken and spoken[-1].start < end:
            said, _, reach = spoken.pop()
            word.spoken.append(said)
    for word in words:
        word.text = " ".join(word.text.split())
        own = (steps[n] for n in word.steps if _key(decoder.decode([tokens[n]])))
        word.chance = math.exp(sum(step.logs[step.token] for step in own))
    return [word for word in words if word.spoken]


class _Draft:
    """Follows the decoder through the first pass's words, to guess its next tokens."""

    def __init__(self, decoder: WhisperDecoder, words: Sequence[str]) -> None:
        self._decoder, self._words, self._keys = decoder, words, list(map(_key, words))
        self.length = len(decoder.encode(" " + " ".join(words)))
        self._word: list[int] = []
        """The tokens of the word that the decoder is writing."""
        self._before_word = self._next = 0

    @property
    def words_left(self) -> int:
        """Negative once the decoder has written more than the draft has."""
        return len(self._words) - self._next

    def follow(self, token: int) -> None:
        if self._decoder.decode([token])[:1].isspace():
            self._word, self._before_word = [], self._next
        self._word.append(token)
        if key := _key(self._decoder.decode(self._word)):
            places = (self._before_word + each for each in _SEARCHED_PLACES)
            matches = (n for n in places if 0 <= n < len(self._keys) and self._keys[n] == key)
            self._next = next(matches, self._before_word) + 1

    def next_tokens(self) -> list[int]:
        text = " ".join(self._words[self._next : self._next + _DRAFT_TOKENS])
        if not self._word or ends_sentence(self._decoder.decode(self._word)):
            text = text[:1].upper() + text[1:]
        return self._decoder.encode(f" {text}")[:_DRAFT_TOKENS] if text else []


def _key(word: str) -> str:
    return re.sub(r"\W", "", word.casefold())
