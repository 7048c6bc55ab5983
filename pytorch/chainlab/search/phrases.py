"""The phrases of a grammar, or hotwords, as the user gave them."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from chainlab.errors import ChainlabError, InputError
from chainlab.files.text import read_entries

MAX_PHRASES, MAX_CHARACTERS = 10_000, 500_000
MAX_LENIENCY, _SHOWN_CHARACTERS = 20, 120
_FOREIGN_FORMS = {
    r"\s(:-?[\d.]+|#0?\.\d+|/[\d.e+-]+/)(\s|$)|\t[\d.]+$": "has a weight; remove that",
    r"^\[\s*[\"']": "looks like a JSON list; write one phrase on each line, with no quotes",
    r"^(#JSGF|public\s+<)": "is JSGF; write a template such as [please] turn (on|off) the light",
    r"(?i)^\[unk\]$": "is not needed, as other speech gives no words; remove it",
}
_SHORT_PHRASES = re.compile(r"([^\s,]+( [^\s,]+){0,2}, ?){2,}[^\s,.?!]+( [^\s,.?!]+){0,2}")

Kind = Literal["grammar", "hotwords"]
Given = Iterable[str] | PathLike[str]
"""The phrases, or the path of a file with one on each line."""


@dataclass(frozen=True)
class Phrases:
    kind: Kind
    file: Path | None
    lines: dict[int, str]
    """By line, or by index in the list."""
    leniency: float | None = None
    """How readily speech is taken for a grammar's phrase. With none, the model's own."""

    @classmethod
    def of(
        cls, grammar: Given | None, hotwords: Given | None, leniency: float | None = None
    ) -> Self | None:
        if leniency is not None and (grammar is None or not 0 <= leniency <= MAX_LENIENCY):
            raise ValueError(f"leniency is for a grammar, and from 0 to {MAX_LENIENCY}")
        if grammar is not None and hotwords is not None:
            raise ValueError("a grammar leaves nothing for hotwords to do; give one of the two")
        if grammar is not None:
            return replace(cls._read("grammar", grammar), leniency=leniency)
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
        for number, line in phrases.lines.items():
            if cure := _foreign_form(
                line, may_be_list=kind == "hotwords" or len(phrases.lines) == 1
            ):
                raise phrases.error(f"{shown(line)} {cure}", number)
        return phrases


def shown(line: str) -> str:
    """As an error quotes it."""
    return repr(textwrap.shorten(line, _SHOWN_CHARACTERS))


def _foreign_form(line: str, may_be_list: bool) -> str | None:
    """What is wrong with a line that was written for another toolkit."""
    cures = (cure for pattern, cure in _FOREIGN_FORMS.items() if re.search(pattern, line.strip()))
    has_commas = may_be_list and _SHORT_PHRASES.fullmatch(line.strip())
    is_several = has_commas and not re.search(r"\d,\d|[][{}<>|]", line)
    return next(
        cures,
        "looks like several phrases; write one on each line, or drop the commas"
        if is_several
        else None,
    )
