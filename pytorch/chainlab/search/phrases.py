"""The phrases of a grammar, or hotwords, as the user gave them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from chainlab.errors import ChainlabError, InputError
from chainlab.files.text import read_entries

MAX_PHRASES, MAX_CHARACTERS = 10_000, 500_000

Kind = Literal["grammar", "hotwords"]
Given = Iterable[str] | PathLike[str]
"""The phrases, or the path of a file with one on each line."""


@dataclass(frozen=True)
class Phrases:
    kind: Kind
    file: Path | None
    lines: dict[int, str]
    """By line, or by index in the list."""

    @classmethod
    def of(cls, grammar: Given | None, hotwords: Given | None) -> Self | None:
        if grammar is not None and hotwords is not None:
            raise ValueError("a grammar leaves nothing for hotwords to do; give one of the two")
        if grammar is not None:
            return cls._read("grammar", grammar)
        return None if hotwords is None else cls._read("hotwords", hotwords)

    def error(self, problem: str, number: int | None = None) -> ChainlabError:
        if self.file:
            return InputError(self.file, problem, line=number)
        return ChainlabError(f"{self.kind}{'' if number is None else [number]}: {problem}")

    @classmethod
    def _read(cls, kind: Kind, given: Given) -> Self:
        if isinstance(given, str):
            raise ValueError(f"{kind} takes a list of phrases, or a file's pathlib.Path")
        if isinstance(given, PathLike):
            file, entries = Path(given), read_entries(Path(given))
        else:
            file, entries = None, enumerate(given)
        phrases = cls(kind, file, dict(islice(entries, MAX_PHRASES + 1)))
        if not all(isinstance(each, str) for each in phrases.lines.values()):
            raise ValueError(f"{kind} takes a list of strings")
        if not phrases.lines:
            raise phrases.error("is empty; give at least one phrase")
        characters = sum(map(len, phrases.lines.values()))
        if len(phrases.lines) > MAX_PHRASES or characters > MAX_CHARACTERS:
            limits = f"{MAX_PHRASES:,} phrases or {MAX_CHARACTERS:,} characters"
            raise phrases.error(f"has more than {limits}; put so much text in lm.text instead")
        return phrases
