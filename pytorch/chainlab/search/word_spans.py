"""Which phones of a path belong to which of its words.

Compiling a graph moves a word's label along its path, so the label's place does not say.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chainlab.bundle.lexicon import lexicon_lines
from chainlab.bundle.manifest import Bundle
from chainlab.kaldi.tables import read_symbols, read_table
from chainlab.kaldi.transitions import Transitions, starts_phone

PhoneIds = tuple[int, ...]


@dataclass(frozen=True)
class BestPath:
    phones: list[int]
    starts: list[int]
    """The frame at which each phone starts, and then the number of frames."""
    labels: list[int]
    label_places: list[int]
    """For each label, how many phones have started by its arc."""

    @classmethod
    def of(cls, arcs: NDArray[Any], transitions: Transitions) -> Self:
        ids, is_labelled = arcs["label"][arcs["label"] > 0], arcs["output"] > 0
        starts = np.flatnonzero(starts_phone(ids))
        return cls(
            transitions.phones[ids[starts]].tolist(),
            [*starts.tolist(), len(ids)],
            arcs["output"][is_labelled].tolist(),
            starts_phone(arcs["label"]).cumsum()[is_labelled].tolist(),
        )


SpanFinder = Callable[[BestPath], list[range]]
"""Gives each word's phones. A path that stops inside a word may leave the last words without."""


def phone_places(lang: Path) -> dict[int, str]:
    """Each phone's place in its word, such as `begin`; empty if the phones are not marked."""
    path = lang / "phones/word_boundary.int"
    return {int(phone): place for phone, place in read_table(path).items()} if path.exists() else {}


def span_finder(
    bundle: Bundle, words: Sequence[str], added: Mapping[int, Sequence[PhoneIds]]
) -> SpanFinder:
    """For the bundle's graph, given its words by label and the pronunciations `added` to it."""
    if places := phone_places(bundle.path / "lang"):
        return partial(by_position, places)
    # A lang directory from elsewhere may not mark phones by their place in the word.
    lexicon = defaultdict(list, {label: list(ways) for label, ways in added.items()})
    labels = {word: label for label, word in enumerate(words)}
    numbers = read_symbols(bundle.file("lang/phones.txt"))
    for word, *phones in map(str.split, lexicon_lines(bundle)):
        if word in labels:
            lexicon[labels[word]].append(tuple(map(numbers.__getitem__, phones)))
    return partial(by_lexicon, dict(lexicon))


def by_position(places: Mapping[int, str], path: BestPath) -> list[range]:
    spans: list[range] = []
    for number, phone in enumerate(path.phones):
        if places[phone] in ("begin", "singleton"):
            spans.append(range(number, number + 1))
        elif places[phone] != "nonword":
            spans[-1] = range(spans[-1].start, number + 1)
    return spans[: len(path.labels)]


def by_lexicon(lexicon: Mapping[int, Sequence[PhoneIds]], path: BestPath) -> list[range]:
    """Label 0 of the lexicon is the pause that may come between words."""
    phones = tuple(path.phones)
    ways_to: dict[int, list[range]] = {0: []}  # by the number of phones that they account for
    for label in path.labels:
        paused = dict(ways_to)
        for start in range(min(paused), len(phones)):
            if start in paused and phones[start : start + 1] in lexicon.get(0, ()):
                paused.setdefault(start + 1, paused[start])
        extended = {
            start + len(heard): [*spans, range(start, start + len(heard))]
            for start, spans in paused.items()
            for way in lexicon.get(label, ())
            if (heard := phones[start : start + len(way)]) and heard == way[: len(heard)]
        }
        if not extended:
            break
        ways_to = extended
    return ways_to[max(ways_to)]


def by_label(between_words: Container[int], path: BestPath) -> list[range]:
    """For a graph of `PhoneGraph`'s, where a label stays on its word's last phone."""
    spans, start = [], 0
    for end in path.label_places:
        while start < end - 1 and path.phones[start] in between_words:
            start += 1
        spans.append(range(start, end))
        start = end
    return spans
