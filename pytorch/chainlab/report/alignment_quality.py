"""One table of how well many recordings fit their transcripts."""

import csv
import io
from collections.abc import Iterable
from typing import NamedTuple, Self

from chainlab.alignment.result import Alignment
from chainlab.report.alignment import DOUBTFUL


class Quality(NamedTuple):
    agreement: float
    """The words' confidences, where one that was not said and a third of a second of speech that
    the transcript lacks each count as a word with none."""
    recording: str
    words: int = 0
    doubtful_words: int = 0
    unspoken_words: int = 0
    untranscribed_seconds: float = 0
    error: str = ""

    @classmethod
    def of(cls, recording: str, found: Alignment) -> Self:
        sure = [word.confidence for word in found.written]
        unspoken = sum(len(each.text.split()) for each in found.unspoken)
        seconds = sum(each.end - each.start for each in found.untranscribed)
        agreement = sum(sure) / (len(sure) + unspoken + 3 * seconds)
        doubtful = sum(each < DOUBTFUL for each in sure)
        return cls(round(agreement, 3), recording, len(sure), doubtful, unspoken, round(seconds, 2))


def quality_table(rows: Iterable[Quality]) -> str:
    """Separated by tabs, with the worst first."""
    table = io.StringIO()
    csv.writer(table, "excel-tab", lineterminator="\n").writerows([Quality._fields, *sorted(rows)])
    return table.getvalue()
