"""Builds small graphs for the search at run time, from words and their phones.

The graph is first one of phones between nodes. `compile` then splits each node by the phone before
it, since the tree chooses a phone's pdfs by that.
"""

from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.kaldi.fst import ARC, Transducer
from chainlab.kaldi.transitions import Transitions
from chainlab.kaldi.tree import Tree
from chainlab.search.word_spans import PhoneIds

NO_PHONE = 0
"""On an arc, epsilon. Before a node, the start of the utterance."""
ANY_PHONE = -1

Place = tuple[int, int]
"""A node, and the phone before it."""

HMM_FILES = ("0.trans_mdl", "tree", "lang/phones/optional_silence.int")
"""A bundle's files from which `Hmms` are read."""


class Hmms:
    """The transition-id with which each phone starts after each other."""

    def __init__(self, transitions: Path, tree: Path, optional_silence: Path) -> None:
        self.transitions = Transitions.read(transitions)
        self.pause = int(optional_silence.read_text())
        self._tree_file, self._tree = tree, Tree.read(tree)
        self._known: dict[tuple[int, int], list[int]] = {}

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        return cls(*map(bundle.file, HMM_FILES))

    def first_frames(self, left: int, phone: int) -> list[int]:
        """One; but for any phone, one for each pair of pdfs that is not the pause's."""
        if phone == ANY_PHONE:
            known = self.transitions.first_frames.items()
            return list({key[1:]: each for key, each in known if key[0] != self.pause}.values())
        if (left, phone) not in self._known:
            first, loop = (self._tree.pdf(left, phone, pdf_class) for pdf_class in (0, 1))
            if (key := (phone, first, loop)) not in self.transitions.first_frames:
                raise InputError(
                    self._tree_file, "does not belong with 0.trans_mdl; copy both again"
                )
            self._known[left, phone] = [self.transitions.first_frames[key]]
        return self._known[left, phone]


class _Arc(NamedTuple):
    target: int
    phone: int
    label: int
    cost: float
    least_frames: int


class PhoneGraph:
    def __init__(self, hmms: Hmms) -> None:
        self._hmms = hmms
        self._arcs: list[list[_Arc]] = []
        self._without_context: set[int] = set()
        self._within_words: dict[tuple[int, int], int] = {}

    def node(self, may_pause: bool = False, has_context: bool = True) -> int:
        """One without context forgets the phone before it, unless that was the pause."""
        node = len(self._arcs)
        self._arcs.append([])
        if not has_context:
            self._without_context.add(node)
        if may_pause:
            self.pause(node, node)
        return node

    def epsilon(self, source: int, target: int, label: int = 0, cost: float = 0) -> None:
        self._arcs[source].append(_Arc(target, NO_PHONE, label, cost, 0))

    def pause(self, source: int, target: int, least_frames: int = 1) -> None:
        self._arcs[source].append(_Arc(target, self._hmms.pause, 0, 0, least_frames))

    def phone(self, source: int, target: int, phone: int, cost: float) -> None:
        self._arcs[source].append(_Arc(target, phone, 0, cost, 1))

    def word(
        self, source: int, target: int, label: int, ways: Iterable[PhoneIds], cost: float = 0
    ) -> None:
        """Words from one node share their first phones, so the label is on the last."""
        for *shared, last in ways:
            node = source
            for phone in shared:
                if (node, phone) not in self._within_words:
                    inner = self._within_words[node, phone] = self.node()
                    self._arcs[node].append(_Arc(inner, phone, 0, 0, 1))
                node = self._within_words[node, phone]
            self._arcs[node].append(_Arc(target, last, label, cost, 1))

    def any_phones(self, label: int, cost: float) -> int:
        """A node with a loop for each phone in each context, whatever phone is really before it."""
        node = self.node(may_pause=True, has_context=False)
        self._arcs[node].append(_Arc(node, ANY_PHONE, label, cost, 1))
        return node

    def compile(
        self, entries: Iterable[Place], finals: Collection[int]
    ) -> tuple[Transducer, dict[Place, int]]:
        """The first entry is the start. Also gives the state of each place that can be reached."""
        costs = self._hmms.transitions.costs.tolist()
        sources: list[int] = []
        arcs: list[tuple[int, int, float, int]] = []
        places: dict[Place, int] = {}
        phone_states: dict[tuple[int, int, int], int] = {}
        waiting: list[Place] = []
        new_states = count()

        def add(source: int, target: int, id: int = 0, label: int = 0, cost: float = 0) -> None:
            sources.append(source)
            arcs.append((id, label, cost + costs[id], target))

        def state_at(place: Place) -> int:
            if place[0] in self._without_context and place[1] != self._hmms.pause:
                place = (place[0], NO_PHONE)
            if place not in places:
                places[place] = next(new_states)
                waiting.append(place)
            return places[place]

        def after_first_frame(arc: _Arc, first: int) -> int:
            if (key := (arc.target, first, arc.least_frames)) not in phone_states:
                state = phone_states[key] = next(new_states)
                for _ in range(arc.least_frames - 1):
                    add(state, state := next(new_states), first - 1)
                add(state, state, first - 1)
                add(state, state_at((arc.target, arc.phone)))
            return phone_states[key]

        for entry in entries:
            state_at(entry)
        while waiting:
            node, left = waiting.pop()
            state = places[node, left]
            for arc in self._arcs[node]:
                if arc.phone == NO_PHONE:
                    add(state, state_at((arc.target, left)), 0, arc.label, arc.cost)
                # Training never had one pause after another, so that could get any score.
                elif arc.label or not arc.phone == left == self._hmms.pause:
                    for first in self._hmms.first_frames(left, arc.phone):
                        add(state, after_first_frame(arc, first), first, arc.label, arc.cost)
        final_costs = np.full(next(new_states), np.inf, np.float32)
        final_costs[[state for (node, _), state in places.items() if node in finals]] = 0
        order = np.argsort(sources, kind="stable")
        bounds = np.searchsorted(sources, np.arange(len(final_costs) + 1), sorter=order)
        return Transducer(0, final_costs, bounds, np.array(arcs, ARC)[order]), places
