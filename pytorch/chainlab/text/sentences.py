"""The sentences of a text as it was published: wrapped, with headings and licence notices.

A text that is no running prose, such as a list of commands, has a sentence on each line.
"""

import re
import statistics
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import filterfalse, islice, pairwise

from chainlab.text.abbreviations import expand_abbreviation

# A layout is judged by this many lines at a time, since one file may hold many texts.
_BLOCK_LINES = 1000
_SAMPLED_LINES = 200
_MAX_LICENCE_LINES = 500
_LONG_LINE_BYTES = 40
_MIN_LONG_SHARE, _MIN_INNER_SHARE = 0.25, 0.05
_FULL_LINE_SHARE = 0.7
_MAX_HEADING_WORDS = 12
_MAX_SHORT_FORM = 12

_STOPS, _UNSPACED_STOPS, _CLOSERS = ".!?…؟۔։።।॥", "。！？။។", "\"'’”»«)\\]_*」』"
_STOP = re.compile(
    rf"[{_STOPS}{_UNSPACED_STOPS}](?:(?<=[{_UNSPACED_STOPS}])[{_CLOSERS}]*+\s*|[{_CLOSERS}]*\s+)(?=\S)"
)
_FINAL_STOP = re.compile(rf"[{_STOPS}{_UNSPACED_STOPS}][{_CLOSERS}]*$")
_LAST_WORD = re.compile(r"[\w.]*$")
# As `J.`, `p.m.` and `Mr.`, whose full stop ends no sentence. `I.` is more often the pronoun.
_SHORT_FORM = re.compile(r"(?:[^\W\d]\.){2,}|[A-HJ-ZА-Я]\.|[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]+\.")
_BROKEN_WORD = re.compile(r"\b(\w+)([-\xad])\n(\w+)")
_HEADING = re.compile(r"#+ .*|(\w+ )?(\d+|[IVXLC]+)\.?|Chapter \w+.*|(Book|Part) [\dIVXLC]+\b.*")
_NOTICE = re.compile(r"Project Gutenberg|©|[Aa]ll [Rr]ights [Rr]eserved|Transcriber['’]s [Nn]ote")
_BOOK_START = re.compile(r"\*{3} ?START OF .*GUTENBERG|\*END\*? ?THE SMALL PRINT", re.IGNORECASE)
_BOOK_END = re.compile(r"\W*END OF (?:THE |THIS )?PROJECT GUTENBERG", re.IGNORECASE)


def read_sentences(lines: Iterable[str], language: str | None = None) -> Iterator[str]:
    for block in _blocks(_without_licences(map(str.strip, lines)), language):
        for paragraph in _paragraphs(block) if _is_prose(block, language) else filter(None, block):
            spans = pairwise([0, *sentence_ends(paragraph, language), len(paragraph)])
            sentences = (paragraph[start:end].rstrip() for start, end in spans)
            yield from filterfalse(_NOTICE.search, sentences)


def _without_licences(lines: Iterator[str]) -> Iterator[str]:
    """Project Gutenberg marks where a book starts and ends."""
    ahead = list(islice(lines, _BLOCK_LINES))
    to_skip = _lines_before_book(ahead)
    while ahead:
        for line in ahead:
            if _BOOK_START.match(line):
                to_skip = 1
            elif _BOOK_END.match(line):
                to_skip = _MAX_LICENCE_LINES
            yield "" if to_skip else line
            to_skip = max(0, to_skip - 1)
        ahead = list(islice(lines, _BLOCK_LINES))


def _lines_before_book(lines: list[str]) -> int:
    return next((number for number, line in enumerate(lines) if _BOOK_START.match(line)), 0)


def _blocks(lines: Iterator[str], language: str | None) -> Iterator[list[str]]:
    """They end between sentences, where one is near."""
    block: list[str] = []
    for line in lines:
        if len(block) >= _BLOCK_LINES and (
            not line
            or len(block[-1]) + 1 in sentence_ends(f"{block[-1]} {line}", language)
            or len(block) >= 2 * _BLOCK_LINES
        ):
            yield block
            block = []
        block.append(line)
    yield block


def _is_prose(block: list[str], language: str | None) -> bool:
    """Whether many of its lines are long, and sentences often end within them."""
    lines = list(filter(None, block))
    sample = lines[:: 1 + len(lines) // _SAMPLED_LINES]
    long = sum(len(line.encode()) >= _LONG_LINE_BYTES for line in sample)
    inner_ends = sum(any(sentence_ends(line, language)) for line in sample)
    return long > _MIN_LONG_SHARE * len(sample) and inner_ends > _MIN_INNER_SHARE * len(sample)


def _paragraphs(block: list[str]) -> Iterable[str]:
    lines = list(filter(None, block))
    is_heading = partial(_is_heading, is_mixed_case=2 * sum(map(str.isupper, lines)) < len(lines))
    open_ended = [len(line) for line in lines if not _ends_with_stop(line)]
    if 2 * len(open_ended) <= len(lines):
        return filterfalse(is_heading, lines)
    full_width = _FULL_LINE_SHARE * statistics.median(open_ended)
    return _unwrap(block, full_width, is_heading)


def _unwrap(
    block: list[str], full_width: float, is_heading: Callable[[str], bool]
) -> Iterator[str]:
    """A line goes on if it is full, or if the next one does not start as a sentence does."""
    whole_text = "\n".join(block)

    def mend(broken: re.Match[str]) -> str:
        word = broken[1] + broken[3]
        return word if broken[2] != "-" or word in whole_text else f"{broken[1]}-{broken[3]}"

    pieces: list[str] = []
    for line, following in pairwise([*block, ""]):
        if line and not ((not pieces or _ends_with_stop(pieces[-1])) and is_heading(line)):
            pieces.append(line)
        if pieces and not (following and (len(line) >= full_width or following[0].islower())):
            paragraph = "\n".join(pieces)
            if "-\n" in paragraph or "\xad\n" in paragraph:
                paragraph = _BROKEN_WORD.sub(mend, paragraph)
            yield paragraph.replace("\n", " ")
            pieces = []


def _ends_with_stop(line: str) -> bool:
    return bool(_FINAL_STOP.search(line[-_MAX_SHORT_FORM:]))


def _is_heading(line: str, is_mixed_case: bool) -> bool:
    if line.count(" ") >= _MAX_HEADING_WORDS or line[0].islower():
        return False
    return bool(_HEADING.fullmatch(line)) or (is_mixed_case and line.isupper())


def sentence_ends(text: str, language: str | None) -> Iterator[int]:
    """Where one sentence gives way to the next."""
    has_capitals = not text.islower()
    for stop in _STOP.finditer(text):
        if has_capitals and text[stop.end()].islower():
            continue
        if stop[0].rstrip() == ".":
            end = stop.start() + 1
            word = _LAST_WORD.findall(text, max(0, end - _MAX_SHORT_FORM), end)[0]
            if _SHORT_FORM.fullmatch(word) or expand_abbreviation(word, language):
                continue
        yield stop.end()
