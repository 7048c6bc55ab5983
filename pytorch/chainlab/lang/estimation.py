"""One language model from the transcripts and other texts, with weights that are tuned on dev."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from chainlab.config.data import LmConfig
from chainlab.lang.arpa import END
from chainlab.lang.language_model import NOT_WORDS
from chainlab.lang.lm_text import Progress
from chainlab.lang.ngram.kneser_ney import kneser_ney
from chainlab.lang.ngram.mixing import mix, tune_weights, weighted_sum
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.pruning import prune, pruning_losses
from chainlab.lang.ngram.trie import Indices, Values, count_ngrams

_EVEN_SHARE = 0.1


@dataclass(frozen=True)
class Mixture:
    model: NgramModel
    weights: Values
    losses: list[Values]

    @classmethod
    def estimate(
        cls,
        texts: Sequence[Indices],
        dev: Indices,
        prior: Values,
        start: int,
        config: LmConfig,
        progress: Progress,
    ) -> Self:
        """The first of `texts` is the transcripts, and `start` is the number of <s>."""
        progress(0, 3, "counting n-grams")
        trie, counts = count_ngrams(texts, len(prior), config.order)
        progress(1, 3, "smoothing and mixing")
        models = [kneser_ney(trie, each, prior, start) for each in counts]
        weights = tune_weights(models, dev)
        if config.text_weight and len(texts) > 1:
            shares = weights[1:] / weights[1:].sum()
            weights = np.append(1 - config.text_weight, config.text_weight * shares)
        model = mix(models, weights)
        del models  # they are the largest arrays
        progress(2, 3, "pruning")
        per_word = weights / [max(1, each[0].sum()) for each in counts]
        frequencies = [weighted_sum(each, per_word) for each in [*zip(*counts, strict=True)][:-1]]
        return cls(model, weights, pruning_losses(model, frequencies))

    def pruned(self, size: int) -> NgramModel:
        return prune(self.model, self.losses, size)


def word_prior(
    numbers: Mapping[str, int], unknown: str, frequencies: Mapping[str, float]
) -> Values:
    """How likely each word is before any text is counted. The unknown word has to be seen."""
    even, listed = np.zeros((2, max(numbers.values()) + 1))
    for word in (numbers.keys() - {*NOT_WORDS, unknown}) | {END}:
        even[numbers[word]], listed[numbers[word]] = 1, frequencies.get(word, 0)
    prior: Values = even / even.sum()
    if listed.any():
        prior = _EVEN_SHARE * prior + (1 - _EVEN_SHARE) * listed / listed.sum()
    return prior


def perplexity(model: NgramModel, text: Indices) -> float:
    """Of the known words and the sentences' ends."""
    scores = model.score(text)
    return float(np.exp(-np.log(scores[scores > 0]).mean()))
