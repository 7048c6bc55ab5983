"""A lattice's best path at each point of Kaldi's grid of LM weights and insertion penalties."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

from chainlab.files.text import split_words
from chainlab.kaldi.data_dir import read_speakers
from chainlab.kaldi.tables import read_symbols, read_table, write_table
from chainlab.lang.subwords import as_words
from chainlab.scoring.error_rate import Transcripts
from chainlab.scoring.grid import VIEWS, Point, score_grid
from chainlab.search.lattice import Lattice
from chainlab.search.lattice_archive import STORED_SCALE

GRID = [Point(*each) for each in product(range(7, 18), (0.0, 0.5, 1.0))]
_USUAL_UNKNOWN_WORDS = ("<UNK>", "<unk>")


def best_labels(lattice: Lattice) -> list[list[int]]:
    """The numbers of the words, for each point of `GRID`."""
    weighed = (lattice.weighed(STORED_SCALE / weight, penalty) for weight, penalty in GRID)
    outputs = (each.best_path()["output"] for each in weighed)
    return [labels[labels > 0].tolist() for labels in outputs]


def score_labels(
    paths: Mapping[str, list[list[int]]],
    data: Path,
    graph: Path,
    decode_dir: Path,
    dev_dir: Path,
    metric: str,
) -> None:
    """Score each utterance's `best_labels` at each point, and at the best one in `dev_dir`."""
    oov = graph / "oov.txt"  # which stock Kaldi's graphs lack
    unknown = set(read_table(oov) if oov.exists() else _USUAL_UNKNOWN_WORDS)
    words = {number: word for word, number in read_symbols(graph / "words.txt").items()}
    references = {
        key: [word for word in split_words(text) if word not in unknown]
        for key, text in read_table(data / "text").items()
    }
    hypotheses: dict[Point, Transcripts] = {}
    for place, point in enumerate(GRID):
        hypotheses[point] = {
            key: as_words([words[each] for each in labels[place] if words[each] not in unknown])
            for key, labels in paths.items()
        }
        name = f"scoring_kaldi/penalty_{point.insertion_penalty}/{point.lm_weight}.txt"
        write_table(decode_dir / name, {key: " ".join(x) for key, x in hypotheses[point].items()})
    speakers = read_speakers(data, references)
    score_grid(references, hypotheses, speakers, decode_dir, dev_dir, metric, VIEWS)
