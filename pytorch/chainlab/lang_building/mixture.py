"""One language model from the transcripts and other texts, with weights that are tuned on dev."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from chainlab.config.data import LmConfig
from chainlab.lang.lm.arpa import END, START
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.ngram.cutoff import reach_any_cutoff
from chainlab.lang.ngram.kneser_ney import kneser_ney, normalised_by_kind
from chainlab.lang.ngram.listing import Ngrams, on_trie
from chainlab.lang.ngram.mixing import mix, tune_weights, weighted_sum
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.pruning import history_frequencies, prune, pruning_losses, select
from chainlab.lang.ngram.trie import Indices, Values, count_ngrams
from chainlab.lang.ngram.witten_bell import witten_bell
from chainlab.lang_building.sources import Progress

_EVEN_SHARE = 0.1
_FIRST_WEIGHT_OF_PRIOR = 0.01
# A text may be there for phrases that dev happens to lack, so none is ever dropped.
_RESERVED_WEIGHT = 0.1


@dataclass(frozen=True)
class Mixture:
    """Of a model of each text, and of the words' prior probabilities."""

    model: NgramModel
    weights: Values
    """Of the texts. What is left is the prior's."""
    losses: list[Values]

    @classmethod
    def estimate(
        cls,
        texts: Sequence[Indices],
        dev: Indices,
        symbols: Symbols,
        frequencies: Mapping[str, float],
        config: LmConfig,
        min_count: int,
        progress: Progress,
        given: Sequence[Ngrams] = (),
    ) -> Self:
        """The first of `texts` is the transcripts, whose n-grams must occur `min_count` times.

        `frequencies`, if any, shape the prior. A finished model that is `given` counts as the
        last text.
        """
        prior = _prior(symbols, frequencies)
        progress(0, 3, "counting n-grams")
        listed = [np.concatenate([each.as_text for each in given])] if given else []
        trie, counts = count_ngrams([*texts, *listed], len(prior), config.order)
        progress(1, 3, "smoothing and mixing")
        start, min_counts = symbols.numbers[START], [min_count, *[1] * len(counts[1:])]
        is_plain = len(counts) == min_count == 1 and not frequencies and not symbols.kinds.any()
        if is_plain and config.smoothing == "witten_bell":
            models = [witten_bell(trie, counts[0], prior, start)]
        else:
            models = [
                kneser_ney(trie, each, prior, start, min_of_text, symbols.kinds)
                for each, min_of_text in zip(counts[: len(texts)], min_counts, strict=False)
            ]
        if given:
            models.append(on_trie(list(given), trie))
        models.append(NgramModel(trie, [prior[level.words] for level in trie.levels]))
        weights = _weights(models, dev, config)
        model, weights = mix(models, weights), weights[:-1]
        del models  # they are the largest arrays
        progress(2, 3, "pruning")
        per_word = weights / [max(1, each[0].sum()) for each in counts]
        per_word[len(texts) :] = 0
        histories = [weighted_sum(each, per_word) for each in [*zip(*counts, strict=True)][:-1]]
        if given and len(trie.levels) > 1:  # it has no counts, so the mixture stands in for it
            likely = history_frequencies(model, start, symbols.numbers[END])
            histories = [own + weights[-1] * x for own, x in zip(histories, likely, strict=True)]
        kept = reach_any_cutoff(trie, counts, min_counts)
        model = select(model, kept)
        histories[1:] = (each[rows] for each, rows in zip(histories[1:], kept, strict=False))
        return cls(model, weights, pruning_losses(model, histories))

    def pruned(self, size: int) -> NgramModel:
        return prune(self.model, self.losses, size)


def _prior(symbols: Symbols, frequencies: Mapping[str, float]) -> Values:
    """How likely each word is before any text is counted. The unknown word has to be seen."""
    even, listed = np.zeros((2, len(symbols.by_number)))
    for word in (*symbols.words, END):
        even[symbols.numbers[word]], listed[symbols.numbers[word]] = 1, frequencies.get(word, 0)
    prior: Values = even / even.sum()
    if listed.any():
        prior = _EVEN_SHARE * prior + (1 - _EVEN_SHARE) * listed / listed.sum()
    return normalised_by_kind(prior, symbols.kinds)


def _weights(models: Sequence[NgramModel], dev: Indices, config: LmConfig) -> Values:
    """For the transcripts, each other text, and the prior."""
    texts = len(models) - 1
    weights = tune_weights(models, dev, np.append(np.ones(texts), _FIRST_WEIGHT_OF_PRIOR))
    weights[:texts] = np.maximum(weights[:texts], _RESERVED_WEIGHT / texts)
    if least := config.min_weight:
        weights = _with_floor(weights / weights.sum(), slice(1, texts), least)
    if (text_weight := config.text_weight) and texts > 1:
        odds = text_weight / (1 - text_weight)
        weights[1:texts] *= odds * (weights[0] + weights[-1]) / weights[1:texts].sum()
    return weights / float(weights.sum())


def _with_floor(weights: Values, parts: slice, least: float) -> Values:
    """Those of `parts` are raised to `least`, or an even share if that is less. The rest shrink."""
    floors, is_raised = np.zeros_like(weights), np.zeros(len(weights), bool)
    floors[parts] = min(least, 1 / (len(floors[parts]) + 1))
    while (is_low := ~is_raised & (weights < floors)).any():
        is_raised |= is_low
        scale = (1 - floors[is_raised].sum()) / weights[~is_raised].sum()
        weights = np.where(is_raised, floors, scale * weights)
    return weights
