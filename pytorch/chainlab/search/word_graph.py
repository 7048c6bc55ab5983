"""A grammar as a graph of words. It is as large as its rules, however many sentences they allow."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import NamedTuple

from hassil import expression as syntax

from chainlab.search import templates
from chainlab.search.phrases import Phrases, shown
from chainlab.search.templates import BadTemplate, Expression
from chainlab.text.normalisation import Normaliser
from chainlab.text.readings import whole_number_readings

_RANGE = re.compile(r"(\d{1,9})\.\.(\d{1,9})(?:,([1-9]\d*))?")
_MAX_LISTED_NUMBERS, _MAX_ARCS = 3000, 200_000
_BLOCK = 1000
START, END = 0, 1


class Slot(NamedTuple):
    """The numbers that a phrase gives to one slot add up."""

    name: str
    value: str | int


class OtherNumber(NamedTuple):
    """Any run of these words. It lets a number outside a range be heard as such."""

    words: tuple[str, ...]


Label = str | Slot | OtherNumber | None


class WordGraph:
    """Its phrases lead from START to END. Those that begin alike share their nodes."""

    def __init__(self, phrases: Phrases, normalise: Normaliser) -> None:
        self.arcs: list[tuple[int, int, Label]] = []
        self.num_nodes = 2
        self.words: dict[int, dict[str, None]] = defaultdict(dict)
        """By line."""
        self._phrases, self._normalise = phrases, cache(normalise)
        self._language = normalise.rules.language
        self._children: dict[tuple[int, str], int] = {}
        self._definitions: dict[str, tuple[int, str]] = {}
        self._open_rules: list[str] = []
        self._line, lines = 0, dict[str, int]()
        for number, line in phrases.lines.items():
            if found := templates.DEFINITION.fullmatch(line):
                self._definitions[found[1]] = (number, found[2].strip())
            else:
                lines.setdefault(line, number)
        if not lines:
            raise phrases.error("has only definitions; add a phrase that uses them")
        for line, number in lines.items():
            with self._reading(number):
                self._link(self._add(templates.parse(line), START), END)
                if not self.words[number] and not re.search("[<{]", line):
                    raise BadTemplate("has no words; write what is said, or remove it")
        self.num_templates = len(lines)
        self._drop_empty_phrase()

    def _drop_empty_phrase(self) -> None:
        """If all of a line is optional, a word must still be said. START gets the first words."""
        leaving = defaultdict(list)
        for arc in self.arcs:
            leaving[arc[0]].append(arc)
        reached, firsts = [START], []
        for node in reached:
            for _, target, label in leaving[node]:
                if label is not None:
                    firsts.append((START, target, label))
                elif target not in reached:
                    reached.append(target)
        self.arcs = firsts + [arc for arc in self.arcs if arc[0] != START]

    def _add(self, item: Expression, node: int) -> int:
        """Return the node at which it ends."""
        match item:
            case syntax.TextChunk():
                return self._spell(self._normalise(item.original_text), node)
            case syntax.Sequence():
                for part in templates.in_whole_words(item):
                    node = self._add(part, node)
                return node
            case syntax.Alternative():
                return self._join((self._add(each, node), None) for each in item.items)
            case syntax.Permutation():
                return self._join((self._add(each, node), None) for each in templates.orders(item))
            case syntax.RuleReference():
                with self._definition(f"<{item.rule_name}>") as template:
                    return self._add(templates.parse(template), node)
        assert isinstance(item, syntax.ListReference)
        if found := _RANGE.fullmatch(item.list_name):
            name = item.slot_name if item.slot_name != item.list_name else "number"
            return self._range(found, name, node)
        with self._definition(f"{{{item.list_name}}}") as listed:
            if found := _RANGE.fullmatch(listed):
                return self._range(found, item.slot_name, node)
            if re.search(r"[][()<>{}]", listed):
                raise BadTemplate("has brackets in a list; write each value out, or use a <rule>")
            values = [each.strip() for each in listed.split("|")]
            if not all(map(self._normalise, values)):
                raise BadTemplate("has a value with no words; write what is said, or remove it")
            return self._join(
                (self._spell(self._normalise(x), node), Slot(item.slot_name, x)) for x in values
            )

    def _range(self, found: re.Match[str], name: str, node: int) -> int:
        numbers = range(int(found[1]), int(found[2]) + 1, int(found[3] or 1))
        if not (numbers and self._language):
            problem = "is empty" if self._language else "needs a model with a text.language"
            raise BadTemplate(f"has a range that {problem}; list the numbers as words instead")
        blocks = range(
            max(_BLOCK, -(-numbers.start // _BLOCK) * _BLOCK), numbers.stop - _BLOCK + 1, _BLOCK
        )
        if numbers.step > 1 or not blocks or not self._thousands_come_first(blocks[-1]):
            blocks = range(0)
        rest = (
            [range(numbers.start, blocks[0]), range(blocks[-1] + _BLOCK, numbers.stop)]
            if blocks
            else [numbers]
        )
        if len(blocks) + sum(map(len, rest)) > _MAX_LISTED_NUMBERS:
            raise BadTemplate("has a range with too many numbers; make it smaller")
        ends = [end for each in rest for end in self._numbers(each, name, node)]
        if blocks:
            thousands = self._join(self._numbers(blocks, name, node))
            ends += [(thousands, None), *self._numbers(range(1, _BLOCK), name, thousands)]
        return self._join([*ends, (node, self._other_number)])

    def _numbers(self, numbers: range, name: str, node: int) -> Iterator[tuple[int, Label]]:
        for number in numbers:
            for words in self._readings(number):
                yield self._spell(words, node), Slot(name, number)

    def _readings(self, number: int) -> list[tuple[str, ...]]:
        assert self._language
        return list(map(self._normalise, whole_number_readings(str(number), self._language)))

    def _thousands_come_first(self, thousands: int) -> bool:
        """And leave the words of the rest as they are, which German's do not."""
        return all(
            self._readings(thousands + rest)[0]
            == self._readings(thousands)[0] + self._readings(rest)[0]
            for rest in (1, 21, 345)
        )

    @cached_property
    def _other_number(self) -> OtherNumber:
        numbers = (*range(100), *range(100, 1000, 100), 101, 1000, 2000, 10**6)
        words = dict.fromkeys(x for n in numbers for way in self._readings(n) for x in way)
        self.words[self._line] |= words
        return OtherNumber(tuple(words))

    def _spell(self, words: Sequence[str], node: int) -> int:
        self.words[self._line] |= dict.fromkeys(words)
        for word in words:
            if (node, word) not in self._children:
                self._children[node, word] = self._node()
                self._link(node, self._children[node, word], word)
            node = self._children[node, word]
        return node

    def _join(self, ends: Iterable[tuple[int, Label]]) -> int:
        joint = self._node()
        for node, label in ends:
            self._link(node, joint, label)
        return joint

    def _link(self, source: int, target: int, label: Label = None) -> None:
        self.arcs.append((source, target, label))
        if len(self.arcs) > _MAX_ARCS:
            raise BadTemplate(
                f"takes the grammar past {_MAX_ARCS:,} words; use fewer or smaller rules"
            )

    def _node(self) -> int:
        self.num_nodes += 1
        return self.num_nodes - 1

    @contextmanager
    def _definition(self, name: str) -> Iterator[str]:
        if name not in self._definitions:
            raise BadTemplate(f"uses {name}; define it on a line `{name} = one | two`")
        if name in self._open_rules:
            raise BadTemplate(f"uses {name} within itself; write the repeats out")
        number, template = self._definitions[name]
        self._open_rules.append(name)
        with self._reading(number):
            yield template
        self._open_rules.pop()

    @contextmanager
    def _reading(self, number: int) -> Iterator[None]:
        outer, self._line = self._line, number
        try:
            yield
        except BadTemplate as problem:
            raise self._phrases.error(
                f"{shown(self._phrases.lines[number])} {problem}", number
            ) from None
        self._line = outer
