"""Chooses the LM weight for a decoder that has the graph but not the rescoring LM, as Vosk has."""

from collections import defaultdict
from itertools import product
from pathlib import Path

from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.manifest import Bundle
from chainlab.kaldi.tables import read_table
from chainlab.recognition.chain.decoder import LmDecoder
from chainlab.scoring.error_rate import count_errors
from chainlab.scoring.grid import VIEWS, Point, best_point
from chainlab.tasks.chain.calibrating import scored_utterances

_GRID = [Point(*each) for each in product(range(7, 18), (0.0, 0.5, 1.0))]
_MAX_UTTERANCES = 200


def tune_first_pass(bundle: Bundle, data: Path, metric: str) -> Point:
    """The point with the fewest errors on `data`, in lattices that are not rescored."""
    acoustics, decoder = Acoustics(bundle, "cpu"), LmDecoder(bundle)
    unknown, view = read_table(bundle.file("lang/oov.txt")), VIEWS[metric]
    said: dict[str, list[str]] = {}
    heard: dict[Point, dict[str, list[str]]] = defaultdict(dict)
    for key, words, scores in scored_utterances(acoustics, data, _MAX_UTTERANCES):
        said[key] = [word for word in words if word not in unknown]
        search = decoder.search()
        search.advance(scores)
        for point in _GRID:
            path = search.lattice(10 / point.lm_weight, point.insertion_penalty).best_path()
            heard[point][key] = [text for label in path["output"] if (text := decoder.texts[label])]
    return best_point({point: count_errors(view(said), view(heard[point])) for point in _GRID})
