"""What a transcript holds that nobody spoke: notes, tags and speaker labels."""

import re
from collections.abc import Iterator

_TAG = r"""
    </[a-zA-Z][\w.:-]*> | <(?:eps|[sibup]|em|strong|br\ ?/?)> | \{\\[^{}]*\}
    | <(?:font|span|div|a|v|c|lang)[\ .][^<>]*> | <[\d:.]+>
"""
_NOTE = r"""
    \[\[?[^\[\]]{0,300}\]\]? | \{\{?[^{}]{0,300}\}\}? | \(\([^()]{0,300}\)\)
    | <[^\s<>][^<>]{0,100}(?<!\s)>
    | 【[^【】]{0,100}】 | ［[^［］]{0,100}］ | 〔[^〔〕]{0,100}〕 | ⟨[^⟨⟩]{0,100}⟩
"""
_MARKUP = re.compile(
    rf"""(?P<tag>{_TAG}) | (?P<note>{_NOTE})
    | (?P<aside>(?<![a-z])\([^()]{{0,300}}\) | （[^（）]{{0,12}}）)
    | (?:^|(?<=[.?!]\s)|(?<=>>\s)|(?<=^-\s))\ *
      (?P<label>(?:(?i:dr|mrs?|ms|prof)\.\ )?[^\W\d][\w'-]{{0,30}}(?:\ [\w'\#-]{{1,30}}){{0,2}}:)
      (?=\s+\S)""",
    re.VERBOSE | re.MULTILINE,
)
_MARKUP_SIGN = re.compile(r"[\[{<(（【［〔⟨:]")  # far quicker to seek, and most texts have none
_SOUND = re.compile(
    r"\b(laugh|cough|sigh|applau|music|noise|sound of|inaudible|unintelligible|crosstalk)", re.I
)
_MAX_WORDS_OF_NOTE = 3


def find_markup(text: str) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each, and whether it may stand for a sound."""
    if not _MARKUP_SIGN.search(text):
        return
    position = 0
    while found := _MARKUP.search(text, position):
        kind = found.lastgroup or ""
        is_speech = (kind == "aside" and not _is_note(found[kind])) or (
            kind == "label" and not _is_label(found[kind], text)
        )
        if not is_speech:
            yield *found.span(kind), kind in ("note", "aside")
        position = found.start(kind) + 1 if is_speech else found.end()


def _is_note(aside: str) -> bool:
    """Round brackets also hold speech, which tends to be longer, or a number."""
    is_short = len(aside.split()) <= _MAX_WORDS_OF_NOTE and not re.search(r"\d", aside)
    return is_short or bool(_SOUND.search(aside))


def _is_label(label: str, text: str) -> bool:
    """As `Ann:`, `DR. LEE:` or `Speaker 2:`, but not `He said:` nor `HE SAID: GO`."""
    names = [word for word in label.split() if word[0].isalpha()]
    if len(names) == 1 and re.match(r"(?i)(speaker|spk)[ _-]?\d", label):
        return True
    return all(name[0].isupper() for name in names) and (len(names) == 1 or not text.isupper())
