"""A G2P model of English that marks stress, and is pruned to fit in the package."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from chainlab.files.text import read_entries, split_words, write_lines
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lm.arpa import START
from chainlab.lang.lm.texts import Text
from chainlab.lang.ngram.kneser_ney import kneser_ney
from chainlab.lang.ngram.pruning import prune, pruning_losses
from chainlab.lang.ngram.trie import count_ngrams
from chainlab.text.g2p import G2p

_ORDER, _NGRAMS = 7, 250_000


def small_g2p(entries: Iterable[Pronunciation]) -> G2p:
    return G2p.trained_on(entries, _estimate_pruned, f"order {_ORDER}, {_NGRAMS} n-grams")


def _estimate_pruned(pairs: Path, arpa: Path) -> None:
    text = Text.of(pairs.name, (split_words(line) for _, line in read_entries(pairs)))
    numbers = {pair: number for number, pair in enumerate(text.words)}
    trie, (counts,) = count_ngrams([text.numbered(numbers)], len(numbers), _ORDER)
    is_predicted = np.array([pair not in (START, "") for pair in text.words])
    model = kneser_ney(trie, counts, is_predicted / is_predicted.sum(), numbers[START])
    losses = pruning_losses(model, [each.astype(np.float64) for each in counts[:-1]])
    write_lines(arpa, prune(model, losses, _NGRAMS).arpa_lines(text.words))
