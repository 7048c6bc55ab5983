"""Reads a grammar's lines, which are plain phrases or templates in hassil's syntax.

A line `<name> = template` defines a rule, and `{name} = one | two` a list.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice, permutations, product

from hassil import expression as syntax
from hassil.parse_expression import parse_sentence
from hassil.parser import ParseError

from chainlab.text.words import UNSPACED

Expression = syntax.Expression

DEFINITION = re.compile(r"\s*(<[\w-]+>|\{[\w-]+\})\s*=(.*)", re.DOTALL)
_TEMPLATE_SIGN = re.compile(r"[\[\]{}<>|]|\(.*;.*\)")
_MAX_WORD_FORMS, _MAX_PERMUTED = 200, 4


class BadTemplate(Exception):
    """What is wrong with a line, and the cure."""


def parse(line: str) -> Expression:
    if not _TEMPLATE_SIGN.search(line):
        return syntax.TextChunk(line)
    if any(
        line.count(opening) != line.count(closing) for opening, closing in ("()", "[]", "{}", "<>")
    ):
        raise BadTemplate("has a bracket with no partner; add it, or remove that one")
    try:
        return parse_sentence(f"({line})").expression
    except (ParseError, ValueError, AssertionError, RecursionError):
        raise BadTemplate("is no template; write one such as [please] turn (on|off) it") from None


def orders(group: syntax.Permutation) -> Iterator[Expression]:
    if len(group.items) > _MAX_PERMUTED:
        raise BadTemplate(f"has more than {_MAX_PERMUTED} parts in any order; use fewer")
    return (syntax.Sequence(list(order)) for order in permutations(group.items))


def in_whole_words(sequence: syntax.Sequence) -> Iterator[Expression]:
    """Its items, where one that is a part of a word, as in `light[s]`, is joined to the rest."""
    run: list[Expression] = []
    for item in _with_words_apart(sequence):
        if run and not _touch(run[-1], item):
            yield _joined(run)
            run = []
        run.append(item)
    if run:
        yield _joined(run)


def _with_words_apart(sequence: syntax.Sequence) -> Iterator[Expression]:
    """A text's first and last words become items, if they touch their neighbours."""
    items = sequence.items
    for place, item in enumerate(items):
        if not isinstance(item, syntax.TextChunk):
            yield item
            continue
        parts = [item.original_text]
        if place and _touch(items[place - 1], item):
            parts = re.split(r"(?=\s)", parts[0], maxsplit=1)
        if place + 1 < len(items) and _touch(item, items[place + 1]):
            parts[-1:] = re.split(r"(?<=\s)(?=\S+$)", parts[-1])
        yield from map(syntax.TextChunk, filter(None, parts))


def _touch(first: Expression, second: Expression) -> bool:
    letters = _has_letter_at(first, -1), _has_letter_at(second, 0)
    is_named = any(
        isinstance(x, syntax.RuleReference | syntax.ListReference) for x in (first, second)
    )
    return all(letters) or (is_named and any(letters))


def _has_letter_at(item: Expression, end: int) -> bool:
    if isinstance(item, syntax.TextChunk):
        edge = item.original_text[end:][:1]
        return (edge.isalnum() or edge in ("'", "’")) and not UNSPACED.match(edge)
    if not isinstance(item, syntax.Sequence | syntax.Alternative) or not item.items:
        return False
    at_edge = item.items if isinstance(item, syntax.Alternative) else [item.items[end]]
    return any(_has_letter_at(each, end) for each in at_edge)


def _joined(run: list[Expression]) -> Expression:
    if len(run) == 1:
        return run[0]
    return syntax.Alternative([*map(syntax.TextChunk, _texts(syntax.Sequence([*run])))])


def _texts(item: Expression) -> list[str]:
    if isinstance(item, syntax.TextChunk):
        return [item.original_text]
    if isinstance(item, syntax.Sequence | syntax.Alternative):
        parts = [*map(_texts, item.items)]
        found = (
            chain(*parts) if isinstance(item, syntax.Alternative) else map("".join, product(*parts))
        )
        if len(texts := list(islice(found, _MAX_WORD_FORMS + 1))) <= _MAX_WORD_FORMS:
            return texts
    raise BadTemplate(
        "has a rule, a list or too many choices within one word; put spaces around its brackets"
    )
