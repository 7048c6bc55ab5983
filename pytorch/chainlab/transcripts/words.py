"""Words with times, and the files that other tools read them from."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class Word:
    text: str
    start: float
    end: float
    """Seconds from the start of the recording."""
    confidence: float = 1.0


@dataclass(frozen=True)
class WrittenWord(Word):
    """A word with its case, punctuation and digits."""

    spoken: tuple[str, ...] = ()
    """The words that were said for it, as the model's lexicon spells them."""


@dataclass(frozen=True)
class LastWord(Word):
    """Of a grammar's phrase that has slots."""

    slots: dict[str, str | int] = field(default_factory=dict, hash=False)


def as_spoken(words: Iterable[Word]) -> list[Word]:
    """Those that were said for one written word all have its times and its confidence."""
    return [
        Word(text, word.start, word.end, word.confidence)
        for word in words
        for text in (word.spoken if isinstance(word, WrittenWord) else [word.text])
    ]


def between_pauses(
    words: Sequence[Word], pause: float, max_words: int | None = None
) -> Iterator[slice]:
    """The runs of words that are parted by more than `pause` seconds, or have `max_words`."""
    start = 0
    for end in range(1, len(words) + 1):
        is_full = end == len(words) or end - start == max_words
        if is_full or words[end].start - words[end - 1].end > pause:
            yield slice(start, start := end)


@dataclass(frozen=True)
class Transcript:
    words: tuple[Word, ...]
    duration: float

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def slots(self) -> dict[str, str | int]:
        """Those of a grammar's last phrase. Each phrase's last word holds its own."""
        return self.words[-1].slots if self.words and isinstance(self.words[-1], LastWord) else {}


def as_json(key: str, transcript: Transcript) -> str:
    fields = {"id": key, "text": transcript.text, **asdict(transcript)}
    if transcript.slots:
        fields["slots"] = transcript.slots
    return json.dumps(fields, ensure_ascii=False) + "\n"


def as_ctm(key: str, words: Sequence[Word], with_confidence: bool) -> str:
    """Spaces part the columns, so one within a word becomes `_`."""
    return "".join(
        f"{key} 1 {word.start:.2f} {word.end - word.start:.2f} {'_'.join(word.text.split())}"
        + (f" {word.confidence:.2f}\n" if with_confidence else "\n")
        for word in words
    )


def as_textgrid(tiers: Mapping[str, Sequence[Word]], duration: float) -> str:
    """Praat's long text format, with empty intervals between the words."""
    from praatio.utilities.textgrid_io import getTextgridAsStr  # recognition can do without it

    end = max([duration, *(words[-1].end for words in tiers.values() if words)])
    span, kind = {"xmin": 0, "xmax": end}, {"class": "IntervalTier"}
    entries = {name: as_intervals(words, 0, end) for name, words in tiers.items()}
    grid = span | {"tiers": [span | kind | {"name": k, "entries": v} for k, v in entries.items()]}
    return str(getTextgridAsStr(grid, "long_textgrid", True, minimumIntervalLength=0))


def as_intervals(words: Sequence[Word], start: float, end: float) -> list[tuple[float, float, str]]:
    """Cut to fit a tier, on which nothing may overlap."""
    entries = []
    for word in words:
        if (first := max(word.start, start)) < (last := min(word.end, end)):
            entries.append((first, start := last, word.text))
    return entries
