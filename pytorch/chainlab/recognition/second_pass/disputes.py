"""The places where the two passes differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from chainlab.recognition.second_pass.proposal import ProposedWord


@dataclass(frozen=True)
class Passage:
    """Words of the first pass, by their places, and the proposed words for the same speech."""

    heard: range
    proposed: range
    is_agreed: bool


def passages(heard: Sequence[str], proposed: Sequence[ProposedWord]) -> Iterator[Passage]:
    """They cover both in order. An agreed one has one written word, and no two disputes touch."""
    spoken = [each for word in proposed for each in word.spoken]
    partners = {
        block.b + step: block.a + step
        for block in Levenshtein.opcodes(heard, spoken).as_matching_blocks()
        for step in range(block.size)
    }
    heard_until = proposed_until = 0
    ends = accumulate(len(word.spoken) for word in proposed)
    for number, (word, end) in enumerate(zip(proposed, ends, strict=True)):
        places = [partners.get(place) for place in range(end - len(word.spoken), end)]
        first = places[0]
        if first is None or places != list(own := range(first, first + len(places))):
            continue
        if (heard_until, proposed_until) != (first, number):
            yield Passage(range(heard_until, first), range(proposed_until, number), False)
        yield Passage(own, range(number, number + 1), True)
        heard_until, proposed_until = own.stop, number + 1
    if (heard_until, proposed_until) != (len(heard), len(proposed)):
        yield Passage(range(heard_until, len(heard)), range(proposed_until, len(proposed)), False)
