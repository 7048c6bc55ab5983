"""Words with times, and the files that other tools read them from."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass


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


def as_spoken(words: Iterable[Word]) -> list[Word]:
    """Those that were said for one written word all have its times and its confidence."""
    return [
        Word(text, word.start, word.end, word.confidence)
        for word in words
        for text in (word.spoken if isinstance(word, WrittenWord) else [word.text])
    ]


@dataclass(frozen=True)
class Transcript:
    words: tuple[Word, ...]
    duration: float

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def as_json(key: str, transcript: Transcript) -> str:
    fields = {"id": key, "text": transcript.text, **asdict(transcript)}
    return json.dumps(fields, ensure_ascii=False) + "\n"


def as_ctm(key: str, words: Sequence[Word], with_confidence: bool) -> str:
    """Spaces part the columns, so one within a word becomes `_`."""
    return "".join(
        f"{key} 1 {word.start:.2f} {word.end - word.start:.2f} {'_'.join(word.text.split())}"
        + (f" {word.confidence:.2f}\n" if with_confidence else "\n")
        for word in words
    )


def as_textgrid(tiers: Mapping[str, Sequence[Word]], duration: float) -> str:
    """Praat's long text format."""
    span = ["xmin = 0", f"xmax = {duration}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for tier_number, (name, words) in enumerate(tiers.items(), 1):
        intervals = list(_without_gaps(words, duration))
        header = ['class = "IntervalTier"', f'name = "{name}"', *span]
        lines.append(f"    item [{tier_number}]:")
        lines += (" " * 8 + line for line in [*header, f"intervals: size = {len(intervals)}"])
        for number, word in enumerate(intervals, 1):
            text = word.text.replace('"', '""')
            fields = (f"xmin = {word.start}", f"xmax = {word.end}", f'text = "{text}"')
            lines += [f"        intervals [{number}]:", *(" " * 12 + field for field in fields)]
    return "\n".join(lines) + "\n"


def _without_gaps(words: Sequence[Word], duration: float) -> Iterator[Word]:
    """Praat's intervals cover their whole tier."""
    reached = 0.0
    for word in words:
        if word.start > reached:
            yield Word("", reached, word.start)
        yield word
        reached = word.end
    if duration > reached:
        yield Word("", reached, duration)
