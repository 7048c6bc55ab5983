"""Scores a decode directory over Kaldi's grid of LM weights and insertion penalties."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.files.text import write_lines
from chainlab.kaldi.tables import write_table
from chainlab.scoring.details import write_details
from chainlab.scoring.error_rate import Transcripts, as_characters, count_errors

_NEUTRAL_WEIGHT = 10
_COLLAPSED_SHARE = 0.9

View = Callable[[Transcripts], Transcripts]
VIEWS: dict[str, View] = {"wer": lambda words: words, "cer": as_characters}
"""By metric: what is counted."""


class Point(NamedTuple):
    lm_weight: int
    insertion_penalty: float

    def __str__(self) -> str:
        return f"{self.lm_weight}_{self.insertion_penalty}"

    @classmethod
    def best_in(cls, decode_dir: Path) -> Self:
        weight, penalty = (decode_dir / "scoring_kaldi" / "best_point").read_text().split()
        return cls(int(weight), float(penalty))


def score_grid(
    references: Transcripts,
    hypotheses: Mapping[Point, Transcripts],
    speakers: Mapping[str, str],
    decode_dir: Path,
    dev_dir: Path,
    metric: str,
    views: Mapping[str, View],
) -> None:
    scoring = decode_dir / "scoring_kaldi"
    truths = {name: view(references) for name, view in views.items()}
    grids = {
        name: {point: count_errors(truths[name], view(said)) for point, said in hypotheses.items()}
        for name, view in views.items()
    }
    bests = {
        name: best_point({p: x.errors for p, x in grid.items()}) for name, grid in grids.items()
    }
    write_lines(scoring / "best_point", [" ".join(map(str, bests[metric]))])
    write_lines(scoring / "metric", [metric])
    chosen = Point.best_in(dev_dir)
    for name, grid in grids.items():
        for point, counts in grid.items():
            write_lines(decode_dir / f"{name}_{point}", [counts])
        best = bests[name]
        write_lines(scoring / f"best_{name}", [f"{grid[best]} {decode_dir}/{name}_{best}"])
        write_lines(decode_dir / name, [grid[chosen]])
    said = hypotheses[chosen]
    write_table(decode_dir / "hyp.txt", {key: " ".join(said.get(key, ())) for key in references})
    for name, view in views.items():
        write_details(scoring / f"{name}_details", truths[name], view(said), speakers)

    if absent := len(references.keys() - said.keys()):
        print(f"warning: {absent} utterance(s) have no lattice in {decode_dir}; scored as deleted")
    counts = grids["wer"][chosen]
    if counts.deletions >= _COLLAPSED_SHARE * counts.reference_length:
        print(
            f"warning: the model has collapsed to silence: in {decode_dir}, {counts.deletions} of "
            f"{counts.reference_length} words are deleted. Train for longer, or at a lower rate."
        )


def best_point(errors: Mapping[Point, int]) -> Point:
    """Small sets tie often; then the point nearest the scale that the model was trained at wins."""
    return min(errors, key=lambda p: (errors[p], abs(p.lm_weight - _NEUTRAL_WEIGHT), p[1], p[0]))
