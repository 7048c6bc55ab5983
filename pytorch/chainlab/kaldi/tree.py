"""Kaldi's binary decision tree, for left biphones: which pdf a phone has after another."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.kaldi.archive import expect_binary
from chainlab.kaldi.binary import BinaryReader

_LEFT_PHONE, _PHONE, _PDF_CLASS = 0, 1, -1
_LEFT_BIPHONE = (2, 1)  # the context's width, and the phone's place in it


class _Question(NamedTuple):
    key: int
    values: frozenset[int]
    yes: "_Node"
    no: "_Node"


class _Table(NamedTuple):
    key: int
    children: list["_Node"]


_Node = _Question | _Table | int | None


@dataclass(frozen=True)
class Tree:
    _root: _Node

    @classmethod
    def read(cls, path: Path) -> Self:
        reader = BinaryReader(path.read_bytes(), str(path))
        expect_binary(reader)
        reader.expect(b"ContextDependency ")
        if (reader.int32(), reader.int32()) != _LEFT_BIPHONE:
            raise reader.error("is not a tree of left biphones; use the one that stage 4 wrote")
        reader.expect(b"ToPdf ")
        return cls(_read_node(reader))

    def pdf(self, left_phone: int, phone: int, pdf_class: int) -> int | None:
        """`left_phone` is 0 at the start of an utterance. None for a phone that the tree lacks."""
        event = {_LEFT_PHONE: left_phone, _PHONE: phone, _PDF_CLASS: pdf_class}
        node = self._root
        while isinstance(node, tuple):
            value = event[node.key]
            if isinstance(node, _Question):
                node = node.yes if value in node.values else node.no
            else:
                node = node.children[value] if value < len(node.children) else None
        return node


def _read_node(reader: BinaryReader) -> _Node:
    node: _Node
    match reader.token():
        case "NULL":
            return None
        case "CE":
            return reader.int32()
        case "SE":
            key, values = reader.int32(), frozenset(reader.array("<i4", reader.count()).tolist())
            reader.expect(b"{ ")
            node = _Question(key, values, _read_node(reader), _read_node(reader))
            reader.expect(b"} ")
        case "TE":
            key = reader.int32()
            reader.take(1)  # the size is unsigned, which has a tag of its own
            (size,) = reader.array("<u4", 1)
            reader.expect(b"( ")
            node = _Table(key, [_read_node(reader) for _ in range(size)])
            reader.expect(b") ")
        case _:
            raise reader.corrupt("expected a node of a tree")
    return node
