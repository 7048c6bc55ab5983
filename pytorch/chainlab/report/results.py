"""What scoring left in a decode directory."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from chainlab.errors import InputError
from chainlab.files.text import read_entries
from chainlab.kaldi.tables import read_table
from chainlab.scoring.details import Column, read_alignments
from chainlab.scoring.error_rate import ErrorCounts

_MAX_CONFUSIONS, _MAX_UTTERANCES, _MAX_SPEAKERS = 12, 10, 40


@dataclass(frozen=True)
class SetResults:
    name: str
    counts: ErrorCounts
    interval: str
    grid: dict[float, dict[int, float]]
    """Error rates by insertion penalty, then by LM weight."""
    speakers: list[tuple[str, ErrorCounts]]
    """The worst first."""
    speaker_count: int
    confusions: list[tuple[Column, int]]
    worst: list[tuple[str, list[Column]]]

    @classmethod
    def read(cls, decode_dir: Path, metric: str) -> Self:
        details = decode_dir / "scoring_kaldi" / f"{metric}_details"
        speakers = {k: ErrorCounts.parse(v) for k, v in read_table(details / "per_spk").items()}
        alignments = read_alignments(details / "per_utt")
        errors = {key: [c for c in each if c.operation != "C"] for key, each in alignments.items()}
        ranked = sorted(errors, key=lambda key: (-len(errors[key]), len(alignments[key])))
        return cls(
            decode_dir.name.removeprefix("decode_"),
            _read_counts(decode_dir / metric),
            (details / "interval").read_text().strip(),
            _read_grid(decode_dir, metric),
            sorted(speakers.items(), key=lambda pair: -pair[1].rate)[:_MAX_SPEAKERS],
            len(speakers),
            Counter(each for own in errors.values() for each in own).most_common(_MAX_CONFUSIONS),
            [(key, alignments[key]) for key in ranked[:_MAX_UTTERANCES] if errors[key]],
        )


def scored_metric(directory: Path) -> str:
    """The one by which the LM weight was chosen."""
    path = directory / "decode_dev/scoring_kaldi/metric"
    return path.read_text().strip() if path.exists() else "wer"


def read_results(directory: Path, metric: str) -> list[SetResults]:
    scored = sorted(directory.glob(f"decode_*/scoring_kaldi/{metric}_details/per_utt"))
    if not scored and any(directory.glob("decode_*/scoring_kaldi/*_details")):
        raise InputError(directory, f"has no scores by {metric}; choose another --metric")
    return [SetResults.read(path.parents[2], metric) for path in scored]


def _read_grid(decode_dir: Path, metric: str) -> dict[float, dict[int, float]]:
    names = (re.fullmatch(rf"{metric}_(\d+)_(\d\.\d+)", path.name) for path in decode_dir.iterdir())
    grid: dict[float, dict[int, float]] = {}
    for penalty, weight, name in sorted((float(m[2]), int(m[1]), m[0]) for m in names if m):
        grid.setdefault(penalty, {})[weight] = _read_counts(decode_dir / name).rate
    return grid


def _read_counts(path: Path) -> ErrorCounts:
    return ErrorCounts.parse(" ".join(line for _, line in read_entries(path)))
