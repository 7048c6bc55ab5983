"""The lexicon transducer L, from phones to words, in OpenFst's text format."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from chainlab.lang.lexicon import Pronunciation

EPSILON = "<eps>"
BACKOFF = "#0"
_START, _BETWEEN_WORDS, _BEFORE_SILENCE = range(3)


def disambiguate(lexicon: Sequence[Pronunciation]) -> tuple[list[Pronunciation], int]:
    """End homophones with #1, #2 ..., so that L∘G can be determinised; also the highest number.

    A pronunciation that is a prefix of another is ended too. Position-dependent phones have none.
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
    silence: str,
    silence_probability: float,
    silence_mark: str | None = None,
) -> Iterator[str]:
    """Silence may come before the first word and after every word.

    With `silence_mark`, the disambiguation symbol that follows silence, this is L_disambig, which
    also passes the grammar's back-off symbol through.
    """
    exits = (
        (_BETWEEN_WORDS, -math.log(1 - silence_probability)),
        (_BEFORE_SILENCE, -math.log(silence_probability)),
    )
    new_states = count(_BEFORE_SILENCE + 1)
    for target, cost in exits:
        yield f"{_START} {target} {EPSILON} {EPSILON} {cost}"
    if silence_mark:
        after_silence = next(new_states)
        yield f"{_BEFORE_SILENCE} {after_silence} {silence} {EPSILON}"
        yield f"{after_silence} {_BETWEEN_WORDS} {silence_mark} {EPSILON}"
        yield f"{_BETWEEN_WORDS} {_BETWEEN_WORDS} {BACKOFF} {BACKOFF}"
    else:
        yield f"{_BEFORE_SILENCE} {_BETWEEN_WORDS} {silence} {EPSILON}"
    for word, phones in lexicon:
        state, output = _BETWEEN_WORDS, word
        for phone in phones[:-1]:
            following = next(new_states)
            yield f"{state} {following} {phone} {output}"
            state, output = following, EPSILON
        for target, cost in exits:
            yield f"{state} {target} {phones[-1]} {output} {cost}"
    yield str(_BETWEEN_WORDS)
