"""Edit distance summed over a set of utterances."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from rapidfuzz.distance import Levenshtein

from chainlab.errors import ChainlabError

_COUNTS = re.compile(r"/ (\d+), (\d+) ins, (\d+) del, (\d+) sub")

Transcripts = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class ErrorCounts:
    reference_length: int
    insertions: int
    deletions: int
    substitutions: int

    @property
    def errors(self) -> int:
        return self.insertions + self.deletions + self.substitutions

    @property
    def rate(self) -> float:
        """In per cent."""
        return 100 * self.errors / max(1, self.reference_length)

    @classmethod
    def parse(cls, line: str) -> Self:
        if not (found := _COUNTS.search(line)):
            raise ChainlabError(f"{line!r} is no error rate; score again, with --stage 8 --force")
        return cls(*map(int, found.groups()))

    def __str__(self) -> str:
        """The line of Kaldi's `compute-wer`, which says %WER for characters too."""
        return (
            f"%WER {self.rate:.2f} "
            f"[ {self.errors} / {self.reference_length}, {self.insertions} ins, "
            f"{self.deletions} del, {self.substitutions} sub ]"
        )


def count_errors(references: Transcripts, hypotheses: Transcripts) -> ErrorCounts:
    """An utterance without a hypothesis counts as deleted, so a failure cannot flatter the rate."""
    from kaldialign import edit_distance  # slow to import, and recognition does not need it

    totals = dict.fromkeys(("ins", "del", "sub"), 0)
    for key, reference in references.items():
        hypothesis = hypotheses.get(key, ())
        if not reference:  # kaldialign would divide by its length
            totals["ins"] += len(hypothesis)
            continue
        distance = edit_distance(list(reference), list(hypothesis))
        for kind in totals:
            totals[kind] += distance[kind]
    return ErrorCounts(sum(map(len, references.values())), *totals.values())


def character_error_rate(references: Transcripts, hypotheses: Transcripts) -> float:
    """In per cent. Without the kinds of error, hours of speech take a second and not a minute."""
    said, heard = as_characters(references), as_characters(hypotheses)
    errors = sum(Levenshtein.distance(said[key], heard.get(key, "")) for key in said)
    return 100 * errors / max(1, sum(map(len, said.values())))


def as_characters(transcripts: Transcripts) -> Transcripts:
    """Spaces do not count, as in Kaldi's CER."""
    return {key: "".join(words) for key, words in transcripts.items()}
