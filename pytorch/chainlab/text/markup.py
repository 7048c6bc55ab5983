"""What a transcript holds that nobody spoke: notes, tags and speaker labels.

People also say what stands in round brackets (an "aside") or before a colon, so those count as
markup only on evidence: their own words, or their recurring in the document.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

from chainlab.text.sounds import names_sound

COLOUR_CODE = re.compile(r"\x1b(?:\[[\d;:?]*[A-Za-z]|\(B)")
"""What a terminal's output leaves in a file."""

_TAG = r"""
    </[a-zA-Z][\w.:-]*> | <(?:eps|[sibup]|em|strong|br\ ?/?)> | \{\\[^{}]*\}
    | <(?:font|span|div|a|v|c|lang)[\ .][^<>]*> | <[\d:.]+>
"""
_NOTE = r"""
    \[\[?[^\[\]]{0,300}\]\]? | \{\{?[^{}]{0,300}\}\}? | \(\([^()]{0,300}\)\)
    | <[^\s<>][^<>]{0,100}(?<!\s)>
    | 【[^【】]{0,100}】 | ［[^［］]{0,100}］ | 〔[^〔〕]{0,100}〕 | ⟨[^⟨⟩]{0,100}⟩
"""
# A label's last word has a capital, so the colon after `said` is no sign of one.
_AFTER_NO_SMALL_WORD = "".join(rf"(?<!\ [a-z]{{{length}}}:)" for length in range(1, 13))
_MARKUP = re.compile(
    rf"""(?P<tag>{_TAG}) | (?P<note>{_NOTE})
    | (?P<aside>(?<![a-z])\([^()]{{0,300}}\) | （[^（）]{{0,12}}）)
    | (?:^|(?<=[.?!]\s)|(?<=>>\s)|(?<=^-\s))\ *
      (?P<label>(?:(?i:dr|mrs?|ms|prof)\.\ )?[^\W\d][\w'-]{{0,30}}(?:\ [\w'\#-]{{1,30}}){{0,2}}:)
      (?=\s+\S)""",
    re.VERBOSE | re.MULTILINE,
)
MARKUP_SIGN = re.compile(rf"[\[{{<(（【［〔⟨:]{_AFTER_NO_SMALL_WORD}")
"""All markup has one, and it is far quicker to seek."""
_NUMBERED_SPEAKER = re.compile(r"(?i)(speaker|spk)[ _-]?\d")
_TITLE = re.compile(r"(?i)\b(dr|mrs?|ms|prof|st)\. +$")
# These recur in instructions, and are read out.
_SPOKEN_HEADING = re.compile(
    r"(?i)(warning|caution|danger|attention|note|tip|example|remember|first|second|third|finally"
    r"|(step|chapter|part|rule|lesson|day|number) \S+):"
)
_MAX_WORDS_OF_NOTE = 3
_CONTEXT_CHARACTERS = 30
_HABITUAL_SHARE, _RULE_SHARE = 0.05, 0.9


@dataclass(frozen=True)
class Markup:
    recurring: frozenset[str] = frozenset()
    """The document's own labels and notes, in lower case, with their colons and brackets."""

    def within(self, texts: Iterable[str]) -> Self:
        """The markup of a document, which is `texts`."""
        lines = list(texts)
        marked = [found for line in lines if (found := list(_candidates(line)))]
        # Prompts that several speakers read are no evidence, unless nearly every text has a mark.
        is_rule = len(marked) > max(2, _RULE_SHARE * len(lines))
        places = {
            (found.lastgroup, _key(found), place if is_rule else _context(found) or place)
            for place, found in enumerate(chain.from_iterable(marked))
        }
        counts = Counter((kind, key) for kind, key, _ in places)
        repeated = {pair: count for pair, count in counts.items() if count > 1}
        by_kind = Counter(kind for kind, key, _ in places if (kind, key) in repeated)
        whole = " ".join(lines) if repeated else ""

        def is_markup(kind: str | None, key: str, count: int) -> bool:
            """Where such marks are no habit, it must also be commoner than its words as speech."""
            if by_kind[kind] >= _HABITUAL_SHARE * len(lines):
                return True
            return count > max(2, whole.count(f" {key.strip('():（）')} "))

        recurring = (key for (kind, key), n in repeated.items() if is_markup(kind, key, n))
        return replace(self, recurring=frozenset(recurring))

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start and end of each, and whether it is a `tag`, a `label` or a `note`."""
        if not MARKUP_SIGN.search(text):
            return
        position = 0
        while found := _MARKUP.search(text, position):
            kind = found.lastgroup or ""
            is_speech = (kind == "aside" and not self.is_note(found[kind])) or (
                kind == "label" and not self.is_label(found)
            )
            if not is_speech:
                yield *found.span(kind), "note" if kind == "aside" else kind
            position = found.start(kind) + 1 if is_speech else found.end()

    def is_label(self, found: re.Match[str]) -> bool:
        """Captions put `>>` before a new speaker."""
        return _may_be_label(found) and bool(
            _key(found) in self.recurring
            or _NUMBERED_SPEAKER.match(found["label"])
            or found.string.endswith(">> ", 0, found.start())
        )

    def is_note(self, aside: str) -> bool:
        return aside.lower() in self.recurring or names_sound(aside)


def looks_like_label(label: str, text: str) -> bool:
    """As `Ann:`, `DR. LEE:` or `Speaker 2:`, but not `He said:` nor `HE SAID: GO`."""
    names = [word for word in label.split() if word[0].isalpha()]
    if len(names) == 1 and _NUMBERED_SPEAKER.match(label):
        return True
    return all(name[0].isupper() for name in names) and (len(names) == 1 or not text.isupper())


def _may_be_label(found: re.Match[str]) -> bool:
    label, start = found["label"], found.start("label")
    is_spoken = _SPOKEN_HEADING.match(label) or _TITLE.search(
        found.string, max(0, start - 8), start
    )
    return not is_spoken and looks_like_label(label, found.string)


def _candidates(text: str) -> Iterator[re.Match[str]]:
    """The labels and asides that are markup if they recur."""
    for found in _MARKUP.finditer(text) if MARKUP_SIGN.search(text) else ():
        if aside := found["aside"]:
            if len(aside.split()) <= _MAX_WORDS_OF_NOTE and not re.search(r"\d", aside):
                yield found
        elif found["label"] and _may_be_label(found):
            yield found


def _key(found: re.Match[str]) -> str:
    return (found["label"] or found["aside"]).lower()


def _context(found: re.Match[str]) -> str:
    """Empty for a cue that is nothing but a note, each of which counts."""
    start, end = found.span()
    before = found.string[max(0, start - _CONTEXT_CHARACTERS) : start]
    return before + found.string[end : end + _CONTEXT_CHARACTERS]
