"""Scores the best paths through a chain model's lattices."""

from pathlib import Path

from chainlab.scoring import grid
from chainlab.steps.lib.command import main


def score(data: Path, graph: Path, decode_dir: Path, dev_dir: Path, metric: str) -> None:
    """Score `decode_dir` at each point of the grid, and at the one that is best in `dev_dir`."""
    grid.score(data, graph, decode_dir, dev_dir, metric)


if __name__ == "__main__":
    main(score)
