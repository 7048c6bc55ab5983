"""How the chain network, the n-gram LM and the decoder each score one side of a dispute."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chainlab.alignment.garbage_model import GarbageModel
from chainlab.alignment.stretch import Placed, Stretch, place_words
from chainlab.bundle.manifest import Bundle
from chainlab.features.front_end import Frames
from chainlab.lang.lm.bundled import RESCORING_LM
from chainlab.recognition.second_pass.decoder import TokenTree, log_softmax
from chainlab.recognition.second_pass.proposal import Step
from chainlab.search.lm_lookup import NgramLm
from chainlab.search.vocabulary import Vocabulary
from chainlab.search.word_spans import PhoneIds

_LETTERS_PER_FRAME = 3  # no unknown word is said faster
_UNKNOWN_WORD_COST = 16.0
_LM_CONTEXT = 3


class NetworkJudge:
    def __init__(self, bundle: Bundle, vocabulary: Vocabulary, num_pdfs: int) -> None:
        self._hmms, self._vocabulary = GarbageModel(bundle, num_pdfs), vocabulary

    def with_garbage(self, scores: Frames) -> Frames:
        return self._hmms.with_garbage(scores)[0]

    def knows(self, word: str) -> bool:
        return bool(self._vocabulary.look_up(word))

    def align(self, words: Sequence[str], scores: Frames) -> Placed | None:
        """`scores` have the garbage model's. None if the words do not fit into so few frames."""
        if len(words) > len(scores):
            return None
        return place_words(self._hmms, Stretch(list(map(self._ways, words)), lambda: [scores]))

    def _ways(self, word: str) -> list[PhoneIds]:
        """Guessing a pronunciation would take longer than all the rest of the pass."""
        any_sounds = (self._hmms.garbage,) * -(-len(word) // _LETTERS_PER_FRAME)
        return self._vocabulary.look_up(word) or [any_sounds]


class LmJudge:
    """It has no opinion in a bundle with no LM for rescoring."""

    def __init__(self, bundle: Bundle, words: Sequence[str]) -> None:
        """`words` are by their labels."""
        self._lm = NgramLm(bundle.file(RESCORING_LM)) if bundle.has(RESCORING_LM) else None
        self._labels = dict(zip(words, range(len(words)), strict=True))

    def score(self, before: Sequence[str], words: Sequence[str], after: Sequence[str]) -> float:
        """The log probability of `words`, and of those that follow as far as it depends on them."""
        if not (lm := self._lm):
            return 0
        history = [lm.sentence_start, *self._numbered(before[-_LM_CONTEXT:])][-_LM_CONTEXT:]
        following = [*self._numbered(after[:_LM_CONTEXT]), lm.sentence_end][:_LM_CONTEXT]
        labels = np.array([*self._numbered(words), *following])
        costs = lm.costs(labels.tolist(), history).clip(max=_UNKNOWN_WORD_COST)
        return -float(np.where(labels < len(self._labels), costs, _UNKNOWN_WORD_COST).sum())

    def _numbered(self, words: Sequence[str]) -> list[int]:
        return [self._labels.get(word, 2**30) for word in words]


class Branch(NamedTuple):
    """Tokens that might have been written in place of the decoder's own, from `step` on."""

    step: Step
    tokens: Sequence[int]


def score_branches(tree: TokenTree, branches: Sequence[Branch]) -> list[float]:
    """The log probability of each, from one step of the decoder."""
    longer = [(step.parent, tokens[:-1]) for step, tokens in branches if len(tokens) > 1]
    rows = iter(tree.text_logits(longer) if longer else ())
    return [
        float(step.logs[first] + sum(log_softmax(next(rows))[token] for token in rest))
        for step, (first, *rest) in branches
    ]
