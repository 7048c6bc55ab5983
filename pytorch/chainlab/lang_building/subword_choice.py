"""Chooses the number of subword units and the LM's order, by how likely they make dev."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from chainlab.config.data import MAX_ORDER, LmConfig
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.lm.texts import Text
from chainlab.lang.pronouncer import Pronouncer
from chainlab.lang_building.division import Divider
from chainlab.lang_building.mixture import Mixture
from chainlab.text.rules import UNKNOWN_WORD

MIN_UNKNOWN_SHARE = 0.04
"""Of dev's words. With fewer, the words that units make up cost what the new ones gain."""
_PARTS = (2000, 500, 100)
# In nats. Shorter units and a higher order make the search harder, so they must gain this much.
_MIN_GAIN_PER_WORD = 0.04
_COST_OF_UNLISTED_UNIT = 15
_MAX_TOKENS_TRIED = 500_000


class Subwords(NamedTuple):
    parts: int
    order: int
    units: dict[str, tuple[str, ...]]
    """Of each word that is divided, in the texts or in dev."""
    lexicon: list[Pronunciation]


def choose_subwords(
    texts: Sequence[Text],
    dev: Text,
    pronouncer: Pronouncer,
    kept: Collection[str],
    config: LmConfig,
    min_count: int,
) -> Subwords:
    """The first of `texts` is the transcripts. The lexicon keeps the words `kept`, as they are."""
    candidates = _candidates(texts, dev, pronouncer, kept, config)
    if config.subwords != "auto":
        return next(candidates)
    samples, margin = [*map(_sample, texts)], _MIN_GAIN_PER_WORD * sum(dev.counts().values())
    costs = [(each, _cost_of_dev(each, samples, dev, config, min_count)) for each in candidates]
    least = min(cost for _, cost in costs)
    return next(each for each, cost in costs if cost <= least + margin)


def _candidates(
    texts: Sequence[Text],
    dev: Text,
    pronouncer: Pronouncer,
    kept: Collection[str],
    config: LmConfig,
) -> Iterator[Subwords]:
    counts = sum((Counter(text.counts()) for text in texts), Counter[str]())
    for parts in _PARTS if config.subwords == "auto" else [config.subwords]:
        divider = Divider(counts, pronouncer, parts)
        units = divider.units(dev.counts())
        lexicon = divider.lexicon(units, kept)
        yield from (Subwords(parts, x, units, lexicon) for x in sorted({config.order, MAX_ORDER}))


def _cost_of_dev(
    tried: Subwords, texts: Sequence[Text], dev: Text, config: LmConfig, min_count: int
) -> float:
    """Every candidate spells the same words, so their costs can be compared."""
    symbols = Symbols.of_lexicon([*tried.lexicon, Pronunciation(UNKNOWN_WORD, ())], UNKNOWN_WORD)
    *counted, held_out = (x.divided(tried.units).numbered(symbols.known) for x in (*texts, dev))
    config = config.model_copy(update={"order": tried.order})
    model = Mixture.estimate(
        counted, held_out, symbols, {}, config, min_count, lambda *_: None
    ).model
    scores = model.score(held_out)
    unlisted = sum(
        n for x, n in dev.divided(tried.units).counts().items() if x not in symbols.words
    )
    return float(_COST_OF_UNLISTED_UNIT * unlisted - np.log(scores[scores > 0]).sum())


def _sample(text: Text) -> Text:
    step = -(-len(text.tokens) // _MAX_TOKENS_TRIED)
    return text.select(np.arange(len(text.sentence_lengths())) % step == 0)
