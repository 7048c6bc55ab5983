"""Scores the best paths through a chain model's lattices, or what its bundle recognises."""

import json
from collections import ChainMap
from pathlib import Path
from typing import Any

from chainlab.bundle.manifest import Bundle, read_manifest
from chainlab.files.text import write_lines
from chainlab.kaldi.data_dir import read_speakers
from chainlab.scoring.error_rate import count_errors
from chainlab.scoring.grid import VIEWS, Point, score_grid
from chainlab.scoring.lattice_grid import best_labels, score_labels
from chainlab.search.lattice_archive import read_lattices


def find_best_paths(lattices: Path, target: Path) -> None:
    """A job: write each utterance's word numbers at each point of the grid."""
    target.write_text(json.dumps({key: best_labels(each) for key, each in read_lattices(lattices)}))


def score_paths(
    data: Path, graph: Path, found: list[Path], decode_dir: Path, dev_dir: Path, metric: str
) -> None:
    """Score what the jobs `found` at each point, and at the one that is best in `dev_dir`."""
    score_labels(_joined(found), data, graph, decode_dir, dev_dir, metric)


def recognise(data: Path, bundle: Path, target: Path) -> None:
    """A job: write each utterance's reference, and its words after the first and the last pass."""
    from chainlab.recognition.chain.engine import ChainEngine  # the other job needs none of this
    from chainlab.recognition.references import chain_rules
    from chainlab.tasks.chain.stored_features import stored_utterances
    from chainlab.transcripts.words import as_spoken

    model = Bundle(bundle, read_manifest(bundle), trust_code=True)
    engine, as_output, found = ChainEngine(model, "cpu"), chain_rules(model).as_output, {}
    for key, said, frames in stored_utterances(data):
        first = engine.decode(scores := engine.acoustics.scores_of_frames(frames))
        last = as_spoken(engine.second_pass(first, frames, scores)) if engine.second_pass else first
        found[key] = [as_output(said), *([word.text for word in each] for each in (first, last))]
    target.write_text(json.dumps(found))


def score_passes(
    data: Path, bundle: Path, found: list[Path], decode_dir: Path, metric: str
) -> None:
    """Score what the jobs `found` with `bundle`."""
    rows, manifest = _joined(found), read_manifest(bundle)
    said, first, last = ({key: row[place] for key, row in rows.items()} for place in range(3))
    write_lines(decode_dir / "first_pass_wer", [count_errors(said, first)])
    results = {Point(*(manifest[key] for key in Point._fields)): last}
    score_grid(said, results, read_speakers(data, said), decode_dir, decode_dir, metric, VIEWS)


def _joined(jobs: list[Path]) -> dict[str, Any]:
    return dict(ChainMap(*(json.loads(path.read_bytes()) for path in jobs)))
