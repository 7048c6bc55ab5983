"""What lies behind an error rate: its uncertainty, the speakers, and each utterance's errors."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from chainlab.files.text import read_entries, write_lines
from chainlab.scoring.error_rate import ErrorCounts, Transcripts, count_errors
from chainlab.text.width import display_width

_GAP = "***"
_REPLICATIONS = 2000
_MIN_UTTERANCES = 5
_NO_INTERVAL = "no interval: too few utterances, or all at one rate"


class Column(NamedTuple):
    said: str
    heard: str
    """Either may be empty."""
    operation: str


def write_details(
    folder: Path, references: Transcripts, hypotheses: Transcripts, speakers: Mapping[str, str]
) -> None:
    write_lines(folder / "interval", [describe_interval(references, hypotheses)])
    by_speaker = errors_by_speaker(references, hypotheses, speakers)
    rates = (f"{name} {counts}" for name, counts in by_speaker.items())
    write_lines(folder / "per_spk", rates)
    write_lines(folder / "per_utt", _alignments(references, hypotheses))


def errors_by_speaker(
    references: Transcripts, hypotheses: Transcripts, speakers: Mapping[str, str]
) -> dict[str, ErrorCounts]:
    by_speaker: dict[str, dict[str, Sequence[str]]] = defaultdict(dict)
    for key, reference in references.items():
        by_speaker[speakers[key]][key] = reference
    return {name: count_errors(own, hypotheses) for name, own in sorted(by_speaker.items())}


def aligned(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Column]:
    """An alignment with the fewest errors. Unlike Kaldi's, it is found in linear memory."""
    return [
        Column(said, heard, _operation(said, heard))
        for block in Levenshtein.opcodes(reference, hypothesis)
        for said, heard in zip_longest(
            reference[block.src_start : block.src_end],
            hypothesis[block.dest_start : block.dest_end],
            fillvalue="",
        )
    ]


def read_alignments(per_utt: Path) -> dict[str, list[Column]]:
    rows = [line.split() for _, line in read_entries(per_utt)]
    return {
        reference[0]: [
            Column("" if kind == "I" else said, "" if kind == "D" else heard, kind)
            for said, heard, kind in zip(reference[2:], hypothesis[2:], kinds[2:], strict=False)
        ]
        for reference, hypothesis, kinds in zip(rows[::3], rows[1::3], rows[2::3], strict=False)
    }


def describe_interval(references: Transcripts, hypotheses: Transcripts) -> str:
    """The bootstrap says nothing without several utterances whose rates differ."""
    if len(references) < _MIN_UTTERANCES:
        return _NO_INTERVAL
    low, high = (f"{end:.2f}" for end in confidence_interval(references, hypotheses))
    return _NO_INTERVAL if low == high else f"95% interval {low} to {high}"


def confidence_interval(references: Transcripts, hypotheses: Transcripts) -> tuple[float, float]:
    """In per cent, by drawing utterances with replacement (Bisani and Ney, ICASSP 2004)."""
    counts = [count_errors({key: words}, hypotheses) for key, words in sorted(references.items())]
    table = np.array([(each.errors, each.reference_length) for each in counts])
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(table), size=len(table)) for _ in range(_REPLICATIONS))
    errors, lengths = np.array([table[draw].sum(0) for draw in draws]).T
    low, high = np.percentile(100 * errors / lengths.clip(min=1), (2.5, 97.5))
    return float(low), float(high)


def _alignments(references: Transcripts, hypotheses: Transcripts) -> Iterator[str]:
    """Three lines each; the third marks what is correct, substituted, inserted and deleted."""
    for key, reference in sorted(references.items()):
        found = aligned(reference, hypotheses.get(key, ()))
        columns = [(said or _GAP, heard or _GAP, operation) for said, heard, operation in found]
        for row, name in enumerate(("ref", "hyp", "op ")):
            cells = (
                each[row] + " " * (max(map(display_width, each)) - display_width(each[row]))
                for each in columns
            )
            yield f"{key} {name} {' '.join(cells)}".rstrip()


def _operation(said: str, heard: str) -> str:
    if said and heard:
        return "C" if said == heard else "S"
    return "D" if said else "I"
