"""The language model of a bundle, read back to be changed."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from chainlab.errors import InputError
from chainlab.lang.lexicon_fst import BACKOFF, EPSILON
from chainlab.lang.lm.arpa import END, START
from chainlab.lang.lm.bundled import GRAPH_LM, RESCORING_LM
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.lm.texts import Text
from chainlab.lang.ngram.cutoff import reach_any_cutoff
from chainlab.lang.ngram.flat_grammar import read_grammar
from chainlab.lang.ngram.flat_trie import read_table
from chainlab.lang.ngram.kneser_ney import kneser_ney, normalised_by_kind
from chainlab.lang.ngram.listing import Ngrams, list_grammar, list_table, on_trie
from chainlab.lang.ngram.mixing import mix
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.pruning import select
from chainlab.lang.ngram.trie import Values, count_ngrams

_MIN_ORDER = 3
# Whatever the best weight is, this one loses at most a bit for each word.
_TEXT_WEIGHT = 0.5
_NEW_WORD_PROBABILITY, _MAX_FOR_NEW_WORDS = 3e-5, 0.2


def read_ngrams(lang: Path, symbols: Symbols) -> list[Ngrams]:
    """Of the larger model in a bundle's `lang`. Words get their numbers in `symbols`."""
    old, rescoring, graph = Symbols.read(lang), lang.parent / RESCORING_LM, lang.parent / GRAPH_LM
    if rescoring.exists():
        orders = list_table(read_table(rescoring))
    else:
        try:
            orders = list_grammar(read_grammar(graph), old.numbers[START], old.numbers[END])
        except ValueError as error:
            problem = f"is no n-gram model ({error}), so no words or text can be added to it"
            raise InputError(graph, f"{problem}; train with lm.text instead") from None
    numbers = np.array([symbols.numbers.get(word, 0) for word in old.by_number], np.int32)
    return [each._replace(words=numbers[each.words]) for each in orders]


def adapted_model(
    orders: list[Ngrams], symbols: Symbols, texts: Sequence[Text], wanted: Collection[str]
) -> NgramModel:
    """The stored model, mixed with a model of each text. No `wanted` word is then rare."""
    stored = np.concatenate([each.as_text for each in orders])
    counted = [text.numbered(symbols.known) for text in texts]
    order = max(len(orders), _MIN_ORDER if texts else 1)
    trie, counts = count_ngrams([stored, *counted], len(symbols.by_number), order)
    orders = [_with_words(orders[0], symbols, wanted), *orders[1:]]
    models = [on_trie(orders, trie)]
    if not texts:
        return models[0]
    # Half of the prior is even, since the stored model gives a new word nothing.
    is_word = np.isin(trie.levels[0].words, [symbols.numbers[x] for x in (*symbols.words, END)])
    even = normalised_by_kind(is_word.astype(np.float64), symbols.kinds)
    prior: Values = np.mean([models[0].probabilities[0], even], 0)
    models += (
        kneser_ney(trie, each, prior, symbols.numbers[START], text.min_count, symbols.kinds)
        for text, each in zip(texts, counts[1:], strict=True)
    )
    mixed = mix(models, np.array([1 - _TEXT_WEIGHT, *[_TEXT_WEIGHT / len(texts)] * len(texts)]))
    return select(mixed, reach_any_cutoff(trie, counts, [1, *(text.min_count for text in texts)]))


def _with_words(unigrams: Ngrams, symbols: Symbols, wanted: Collection[str]) -> Ngrams:
    size = len(symbols.by_number)
    probabilities: Values = np.zeros(size)
    backoffs: Values = np.ones(size)
    probabilities[unigrams.words[:, 0]] = unigrams.probabilities
    backoffs[unigrams.words[:, 0]] = unigrams.backoffs
    # A stored table gives these a trace in place of a zero.
    probabilities[[symbols.numbers[mark] for mark in (EPSILON, BACKOFF, START)]] = 0
    if rows := [symbols.numbers[word] for word in wanted]:
        # In a small vocabulary, even a rare word is likelier than our constant.
        least = max(_NEW_WORD_PROBABILITY, float(np.median(probabilities[probabilities > 0])))
        least = min(least, _MAX_FOR_NEW_WORDS / len(rows))
        probabilities[rows] = np.maximum(probabilities[rows], least)
    words = np.arange(size, dtype=np.int32)[:, None]
    return Ngrams(words, normalised_by_kind(probabilities, symbols.kinds), backoffs)
