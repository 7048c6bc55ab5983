"""The lexicon transducer L, from phones to words."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np

from chainlab.kaldi.fst import ARC, Transducer
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.subwords import continues_word, is_subword, leaves_word_open

EPSILON = "<eps>"
BACKOFF = "#0"
_START, _BETWEEN_WORDS, _BEFORE_SILENCE = range(3)


def disambiguate(lexicon: Sequence[Pronunciation]) -> tuple[list[Pronunciation], int]:
    """End homophones with #1, #2 ..., so that L∘G can be determinised; also the highest number.

    A pronunciation that is a prefix of another is ended too, as that of a subword unit may be.
    """
    occurrences = Counter(entry.phones for entry in lexicon)
    prefixes = {phones[:end] for phones in occurrences for end in range(1, len(phones))}
    seen: Counter[tuple[str, ...]] = Counter()
    marked = []
    for word, phones in lexicon:
        if occurrences[phones] > 1 or phones in prefixes:
            seen[phones] += 1
            phones = (*phones, f"#{seen[phones]}")
        marked.append(Pronunciation(word, phones))
    return marked, max(seen.values(), default=0)


def lexicon_fst(
    lexicon: Sequence[Pronunciation],
    phones: Mapping[str, int],
    words: Mapping[str, int],
    silence: str,
    silence_probability: float,
    silence_mark: str | None = None,
) -> Transducer:
    """Silence may come before the first word and after every word. Arcs are sorted by output.

    With `silence_mark`, the disambiguation symbol that follows silence, this is L_disambig, which
    also passes the grammar's back-off symbol through.
    """
    exits = (
        (_BETWEEN_WORDS, -math.log(1 - silence_probability)),
        (_BEFORE_SILENCE, -math.log(silence_probability)),
    )
    new_states, sources, arcs = count(_BEFORE_SILENCE + 1), list[int](), []

    def add(source: int, target: int, phone: str, word: int = 0, cost: float = 0) -> int:
        sources.append(source)
        arcs.append((phones[phone], word, cost, target))
        return target

    for target, cost in exits:
        add(_START, target, EPSILON, 0, cost)
    if silence_mark:
        add(add(_BEFORE_SILENCE, next(new_states), silence), _BETWEEN_WORDS, silence_mark)
        add(_BETWEEN_WORDS, _BETWEEN_WORDS, BACKOFF, words[BACKOFF])
    else:
        add(_BEFORE_SILENCE, _BETWEEN_WORDS, silence)
    within_word = next(new_states) if any(is_subword(word) for word, _ in lexicon) else None
    if within_word and silence_mark:
        add(within_word, within_word, BACKOFF, words[BACKOFF])
    for word, spoken in lexicon:
        state = within_word if within_word and continues_word(word) else _BETWEEN_WORDS
        output = words[word]
        for phone in spoken[:-1]:
            state, output = add(state, next(new_states), phone, output), 0
        for target, cost in [(within_word, 0)] if within_word and leaves_word_open(word) else exits:
            add(state, target, spoken[-1], output, cost)
    final_costs = np.full(next(new_states), np.inf, np.float32)
    final_costs[_BETWEEN_WORDS] = 0
    unsorted = np.array(arcs, ARC)
    order = unsorted["output"].argsort(kind="stable")
    return Transducer.of(_START, final_costs, np.array(sources)[order], unsorted[order])
