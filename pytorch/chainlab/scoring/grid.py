"""Scores a decode directory over Kaldi's grid of LM weights and insertion penalties."""

from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.files.text import split_words, write_lines
from chainlab.kaldi.data_dir import read_speakers
from chainlab.kaldi.tables import read_symbols, read_table, write_table
from chainlab.scoring.details import write_details
from chainlab.scoring.error_rate import ErrorCounts, Transcripts, as_characters, count_errors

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


def score(data: Path, graph: Path, decode_dir: Path, dev_dir: Path, metric: str) -> None:
    """From the best paths in `scoring_kaldi/penalty_P/WEIGHT.int`; see steps/score.sh."""
    unknown = read_table(graph / "oov.txt")
    references = {
        key: [word for word in split_words(words) if word not in unknown]
        for key, words in read_table(data / "text").items()
    }
    hypotheses = _read_hypotheses(decode_dir / "scoring_kaldi", graph, unknown)
    speakers = read_speakers(data, references)
    score_grid(references, hypotheses, speakers, decode_dir, dev_dir, metric, VIEWS)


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
    write_lines(scoring / "best_point", [" ".join(map(str, best_point(grids[metric])))])
    write_lines(scoring / "metric", [metric])
    chosen = Point.best_in(dev_dir)
    for name, grid in grids.items():
        for point, counts in grid.items():
            write_lines(decode_dir / f"{name}_{point}", [counts])
        best = best_point(grid)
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


def best_point(grid: dict[Point, ErrorCounts]) -> Point:
    """Small sets tie often; then the point nearest the scale that the model was trained at wins."""
    return min(grid, key=lambda p: (grid[p].errors, abs(p.lm_weight - _NEUTRAL_WEIGHT), p[1], p[0]))


def _read_hypotheses(
    scoring: Path, graph: Path, unknown: Container[str]
) -> dict[Point, Transcripts]:
    """Replace each file of word numbers with one of words, less the unknown word."""
    words = {str(number): word for word, number in read_symbols(graph / "words.txt").items()}
    hypotheses: dict[Point, Transcripts] = {}
    for path in scoring.glob("penalty_*/*.int"):
        said = {
            key: [words[number] for number in numbers.split() if words[number] not in unknown]
            for key, numbers in read_table(path).items()
        }
        write_table(path.with_suffix(".txt"), {key: " ".join(each) for key, each in said.items()})
        path.unlink()
        hypotheses[Point(int(path.stem), float(path.parent.name.removeprefix("penalty_")))] = said
    return hypotheses
