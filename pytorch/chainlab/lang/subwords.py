"""Subword units, which stand in the lexicon and the LM beside whole words.

A unit has `@@` on each side where its word goes on: `un@@ @@break@@ @@able`. Its phones are marked
by their place in the whole word, so the network cannot tell units from a word.
"""

from collections.abc import Iterable, Iterator, Sequence

JOINT = "@@"


def continues_word(unit: str) -> bool:
    return unit.startswith(JOINT) and unit != JOINT


def leaves_word_open(unit: str) -> bool:
    return unit.endswith(JOINT) and unit != JOINT


def is_subword(unit: str) -> bool:
    return continues_word(unit) or leaves_word_open(unit)


def as_units(parts: Sequence[str]) -> tuple[str, ...]:
    """The parts of one word, with their joints."""
    return tuple(f"{JOINT} {JOINT}".join(parts).split(" "))


def word_ranges(units: Sequence[str]) -> Iterator[range]:
    """The places of each word's units."""
    starts = [n for n, unit in enumerate(units) if not (n and continues_word(unit))]
    return map(range, starts, [*starts[1:], len(units)])


def spelling(units: Iterable[str]) -> str:
    """Of the word that these units make."""
    return "".join(x.removeprefix(JOINT).removesuffix(JOINT) if x != JOINT else x for x in units)


def as_words(units: Sequence[str]) -> list[str]:
    return [spelling(units[each.start : each.stop]) for each in word_ranges(units)]
